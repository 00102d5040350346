// All the sandboxes of one home, as callers reach them. Any thread may call. It lives as long as the process.
#pragma once

#include "supervisor/service/commands.hpp"
#include "supervisor/service/intake.hpp"
#include "supervisor/service/scheduler.hpp"

namespace sandglass {

class Sandboxes {
 public:
  using Many = std::vector<std::shared_ptr<LiveSandbox>>;

  // Adopts what an earlier supervisor left.
  explicit Sandboxes(Home& home) : home_(home), scheduler_(home, [this](LiveSandbox& run) { succeed(run); }) {}

  // These return at once. A batch is taken whole or not at all.
  std::shared_ptr<LiveSandbox> create(const Principal& who, CreateRequest request);
  Many create_batch(const Principal& who, const BatchRequest& request);

  // Returns when they are queued.
  Many fork(const Principal& who, LiveSandbox& parent, const ForkRequest& request, Caller caller);

  // These return when it is paused, or ready.
  void pause(LiveSandbox& sandbox, const PauseRequest& request, Caller caller) {
    pause_sandbox(home_, sandbox, request, caller);
  }
  void resume(LiveSandbox& sandbox, const ResumeRequest& request, Caller caller) const;
  Resized resize(const Principal& who, const std::shared_ptr<LiveSandbox>& sandbox, const ResizeRequest& request,
                 Caller caller);
  SnapshotRecord snapshot(LiveSandbox& sandbox, const SnapshotRequest& request, Caller caller);

  // Also those that have ended. These throw if there is none within the scope.
  std::shared_ptr<LiveSandbox> find(const Scope& scope, const std::string& id);
  Many find_batch(const Scope& scope, const std::string& id);
  std::vector<SandboxRecord> list(const SandboxQuery& query);
  Many live() { return scheduler_.all(); }
  // How many are queued or have a VM.
  std::size_t at_work();

  // Gives each of them that waits for one this tar archive. Throws if none does.
  void put_source(const Many& sandboxes, const ByteSource& archive);
  // Asks them to end, whatever their state, and does not wait.
  void remove(const Many& sandboxes);
  void acknowledge(LiveSandbox& sandbox, const Principal& who);

  std::shared_ptr<const Config> config() const { return home_.settings.current(); }

 private:
  // A run's branches are no new work, so a host that is draining takes them.
  Many submit(const Principal& who, const Intake& intake, std::vector<Submission> submissions, bool is_new_work = true);
  void succeed(LiveSandbox& run);
  void store(const Principal& who, const std::vector<Submission>& submissions);
  std::shared_ptr<LiveSandbox> live_or_ended(const SandboxRecord& stored);

  Home& home_;
  std::mutex submitting_;
  Scheduler scheduler_;
};

}  // namespace sandglass
