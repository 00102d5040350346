// Has every sandbox that has not ended. It starts queued ones as policy/queue.hpp decides, each under a Minder, and
// holds all of them to their accounts' budgets. Any thread may call. It lives as long as the process.
#pragma once

#include "supervisor/policy/queue.hpp"
#include "supervisor/service/minder.hpp"

namespace sandglass {

class Scheduler {
 public:
  // Takes over what an earlier supervisor left.
  explicit Scheduler(Home& home);

  // For runs that have just been stored. Those that can start have left the queue when this returns.
  std::vector<std::shared_ptr<LiveSandbox>> add(std::span<const NewRun> runs);
  // For a change that may let a queued sandbox start or end.
  void reconsider();

  std::shared_ptr<LiveSandbox> find(const std::string& id);
  bool empty();
  std::size_t queued(const std::string& account);
  // Why this run would wait if it were added now.
  std::optional<std::string> reason_to_wait(const SandboxRecord& record);

 private:
  struct Entry {
    std::shared_ptr<LiveSandbox> sandbox;
    std::string id;
    std::string project;
    Waiter waiter;
    bool is_run = false;
    bool is_free = false;
    std::optional<std::string> confirmed;
    bool minded = false;
    Attendance attendance;
  };
  // By order of submission, which a sandbox keeps when it is queued again.
  using Entries = std::map<std::uint64_t, Entry>;
  struct Line {
    std::vector<Entries::iterator> entries;
    std::vector<Waiter> waiters;
    Occupancy occupancy;
  };

  Entries::iterator enter(const SandboxRecord& record, const StoredRun& run);
  void tick();
  void enforce_budgets(const Config& config);
  void remove_stopped();
  void advance();
  Line line_up();
  void start(Entries::iterator place, const Config& config);
  void mind(Entries::iterator place, Origin origin);
  void leave(Entries::iterator place);

  Home& home_;
  // Finding a sandbox must not wait for the disk, so it has a lock of its own, which is taken second.
  std::mutex index_mutex_;
  std::map<std::string, std::shared_ptr<LiveSandbox>> index_;
  std::mutex mutex_;
  Entries entries_;
  std::uint64_t submissions_ = 0;
  Occupancy history_;  // Only its turns.
};

}  // namespace sandglass
