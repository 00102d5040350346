// Snapshots: saved VMs with a record. A folder is whole and flushed before its record exists, and outlasts it.
#pragma once

#include "common/base/files.hpp"
#include "supervisor/keeper/saved_vm.hpp"
#include "supervisor/service/home.hpp"
#include "supervisor/service/live_sandbox.hpp"

namespace sandglass {

// A saved VM that sandboxes can start from.
struct Ancestor {
  SnapshotRecord record;
  std::string folder;
  SavedVm saved;
};

// A sandbox's state as it is now. It goes with this object, unless it is kept.
class SnapshotDraft {
 public:
  // A sandbox that is paused stays so, unless an index is asked for.
  SnapshotDraft(Home& home, LiveSandbox& sandbox, const SnapshotRequest& request, Caller caller,
                bool transient = false);
  // From a run that was saved after its steps.
  SnapshotDraft(Home& home, const LiveSandbox& run);

  const Ancestor& ancestor() const { return ancestor_; }
  SnapshotRecord keep(const std::string& id);

 private:
  void describe(const SandboxRecord& sandbox);

  Home& home_;
  TemporaryDirectory scratch_;
  Ancestor ancestor_;
};

// By id, or by a name within the caller's own account. These throw if the caller has none.
SnapshotRecord find_snapshot(Home& home, const Principal& who, const std::string& reference);
Ancestor ancestor_named(Home& home, const Principal& who, const std::string& reference);
std::string folder_of(const Home& home, const SnapshotRecord& snapshot);

void remove_snapshot(Home& home, const SnapshotRecord& snapshot);
// What a killed supervisor left. Nothing may be taking a snapshot.
void remove_unlisted_snapshots(Home& home);

// Returns once it is paused. With `only_if_unused`, a call that is under way stops that. No call resumes it before
// `meanwhile` has returned.
void pause_sandbox(Home& home, LiveSandbox& sandbox, const PauseRequest& request, Caller caller,
                   bool only_if_unused = false, const std::function<void()>& meanwhile = nullptr);

}  // namespace sandglass
