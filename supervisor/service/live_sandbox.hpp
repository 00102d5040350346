// What the threads that serve a sandbox share: its latest record, and a way to wait for the next.
#pragma once

#include <condition_variable>
#include <mutex>

#include "supervisor/service/keeper_channel.hpp"
#include "supervisor/spec/snapshot.hpp"

namespace sandglass {

class LiveSandbox {
 public:
  struct State {
    SandboxRecord record;
    std::vector<std::string> notices;  // For a person who waits for it to start.
    std::optional<Ending> stop;        // Someone has asked for this.
    std::optional<Ending> wind_down;
    bool awaits_source = false;
    bool pausing = false;
    std::optional<ResumeRequest> resume;  // Until it is ready, or paused again.
    std::optional<std::string> resume_failure;
    Instant state_changed_at = steady_now();
    Instant heard_at = steady_now();  // From its guest.
    std::uint64_t changes = 0;
    std::uint64_t calls_begun = 0;
    std::uint64_t calls_ended = 0;
    std::uint64_t holds_begun = 0;
    std::uint64_t holds_ended = 0;
    bool ending_is_unstored = false;
  };

  // Keeps an attached sandbox alive while it exists.
  class Hold {
   public:
    explicit Hold(std::shared_ptr<LiveSandbox> sandbox);
    Hold(const Hold&) = delete;
    Hold& operator=(const Hold&) = delete;
    ~Hold();

   private:
    std::shared_ptr<LiveSandbox> sandbox_;
  };

  // A call to the guest. While it exists, the sandbox is not idle.
  class Use {
   public:
    explicit Use(LiveSandbox& sandbox);
    Use(const Use&) = delete;
    Use& operator=(const Use&) = delete;
    ~Use();

   private:
    LiveSandbox& sandbox_;
  };

  // `on_resume` is told when someone has asked for that.
  LiveSandbox(SandboxRecord record, std::string directory, std::function<void()> on_resume = nullptr);

  const std::string& directory() const { return directory_; }
  std::string attempt_directory(std::uint32_t attempt) const { return directory_ + "/" + std::to_string(attempt); }

  template <typename Look>
  auto look(Look look) const {
    const std::scoped_lock lock(mutex_);
    return look(state_);
  }
  SandboxRecord record() const {
    return look([](const State& state) { return state.record; });
  }
  void change(const std::function<void(State&)>& change);
  // Returns false if `patience` runs out first.
  bool wait_until(const std::function<bool(const State&)>& holds, Caller caller,
                  std::optional<Duration> patience = {}) const;
  void wait_for(SandboxState wanted, Caller caller) const;
  // Held from reading the record until a changed one is stored and shown (ledger.hpp).
  std::mutex& saving() { return saving_; }

  // Held while a keeper saves the VM, and to read or remove a saved one of this sandbox.
  std::mutex& using_saved_vm() { return using_saved_vm_; }

  void request_stop(const Ending& ending);
  // Readable once a stop has been requested.
  int stop_signal() const { return stop_signal_.get(); }

  // Waits until it is ready, and gives its keeper's folder. One that is paused is resumed. Throws if it has ended.
  std::string running_directory(Caller caller, const ResumeRequest& resume = {});
  // What to tell a caller who found the keeper gone.
  Error explain_absence(Caller caller) const;

 private:
  std::string directory_;
  Fd stop_signal_;
  std::function<void()> on_resume_;
  std::mutex saving_;
  std::mutex using_saved_vm_;
  mutable std::mutex mutex_;
  mutable std::condition_variable changed_;
  State state_;
};

}  // namespace sandglass
