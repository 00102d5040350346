// Rules about time.
#pragma once

#include "supervisor/spec/config.hpp"

namespace sandglass {

// Moments in a sandbox's life, counted from when it is ready.
struct Schedule {
  Duration wind_down;
  Duration limit;
  Duration hard_deadline;
};

Schedule schedule_for(Duration limit, const TimeRules& rules);

// The hard deadline until the sandbox is ready, counted from the start of its keeper.
inline Duration boot_deadline(const TimeRules& rules) { return rules.first_contact + 5s; }

// These give the time limit to apply, or throw.
Duration time_limit_for(std::optional<Duration> asked, const Policy& policy, const Plan& plan);
Duration extended_limit(Duration limit, Duration extension, std::optional<Duration> cap);
// `usual` applies if none is asked for. Terminals and jobs have none, and so no limit unless the policy has a ceiling.
std::optional<Duration> exec_limit_for(std::optional<Duration> asked, std::optional<Duration> usual,
                                       const Policy& policy);

// Of a sandbox that asked to be paused when it is idle.
struct Idleness {
  Duration unused{};                 // Since the last call or command.
  std::optional<Duration> deserted;  // Since that, and since its last client left, if it has had one.
  bool command_is_running = false;
  bool cell_is_running = false;
};
bool is_due_to_pause(const Idleness& idleness, Duration idle_pause, const TimeRules& rules);

// Counts the keeper's own ticks rather than time, so that a stalled or suspended host is not held against the guest.
class Lease {
 public:
  explicit Lease(const TimeRules& rules) : allowed_(rules.lease / rules.heartbeat) {}

  void renew() { missed_ = 0; }
  // Called once a heartbeat, after reading the waiting frames. Returns whether the lease still holds.
  bool tick() { return ++missed_ <= allowed_; }

 private:
  std::int64_t allowed_;
  std::int64_t missed_ = 0;
};

}  // namespace sandglass
