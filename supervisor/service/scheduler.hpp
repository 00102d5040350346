// Has every sandbox that has not ended. It starts queued ones as policy/queue.hpp decides, each under a Minder, and
// holds all of them to their accounts' budgets. Any thread may call. It lives as long as the process.
#pragma once

#include "supervisor/policy/queue.hpp"
#include "supervisor/service/minder.hpp"

namespace sandglass {

class Scheduler {
 public:
  // Takes over what an earlier supervisor left.
  Scheduler(Home& home, Succession succession);

  // For runs that have just been stored. Those that can start have left the queue when this returns.
  std::vector<std::shared_ptr<LiveSandbox>> add(std::span<const NewRun> runs);
  // For a change that may let a queued sandbox start or end.
  void reconsider();

  std::shared_ptr<LiveSandbox> find(const std::string& id);
  std::vector<std::shared_ptr<LiveSandbox>> all();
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
    bool paused = false;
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
  void tend_paused(const Config& config, Timestamp now);
  void queue_to_resume(Entry& entry, const ResumeRequest& request, const Config& config);
  void turn_away(Entry& entry, const Ending& ending);
  void enforce_budgets(const Config& config);
  void remove_stopped();
  void advance();
  Line line_up();
  void start(Entries::iterator place, const Config& config);
  void mind(Entries::iterator place, Origin origin);
  void leave(Entries::iterator place);

  Home& home_;
  Succession succession_;
  // Finding a sandbox must not wait for the disk, so it has a lock of its own, which is taken second.
  std::mutex index_mutex_;
  std::map<std::string, std::shared_ptr<LiveSandbox>> index_;
  std::mutex mutex_;
  Entries entries_;
  std::uint64_t submissions_ = 0;
  Occupancy history_;  // Only its turns.
};

}  // namespace sandglass
