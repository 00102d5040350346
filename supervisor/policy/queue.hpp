// Which queued sandboxes start, and why the others wait.
#pragma once

#include "supervisor/policy/sizes.hpp"

namespace sandglass {

struct Waiter {
  std::string account;
  Size size;
  Timestamp created_at;
  std::string location = "auto";
  bool awaits_source = false;
  std::optional<Timestamp> not_before;  // After a failed boot.
  std::optional<std::string> lost_run;  // Of its project, neither acknowledged nor confirmed.
};

struct Occupancy {
  struct Share {
    std::uint32_t running = 0;
    std::uint64_t last_turn = 0;  // Larger for the account that started a sandbox more lately.
  };

  std::map<std::string, Share> accounts;
  ByteSize memory;
  std::uint64_t turns = 0;

  void add(const std::string& account, ByteSize guest_memory);
};

struct Admission {
  std::vector<std::size_t> starting;  // Places in the line, in the order in which they start.
  std::vector<std::string> reasons;   // For each place, why it waits; empty if it starts.
};

// `line` is in the order of submission, which holds within an account. A waiter that could not start even on an idle
// host stands aside. Of the accounts below their caps, the one with the fewest running goes next, and of those the one
// that has waited longest for a turn. If the host has no room for that sandbox, none overtakes it.
Admission admit(std::span<const Waiter> line, Occupancy occupancy, const HostRoom& host, const Config& config,
                Timestamp now);

// How a sandbox ends that has been queued for too long. `reason` is why it waits.
std::optional<Ending> queue_deadline(const Waiter& waiter, const std::string& reason, const TimeRules& rules,
                                     Timestamp now);

}  // namespace sandglass
