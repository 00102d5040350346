#include "supervisor/service/snapshots.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "common/archive/walk.hpp"
#include "common/base/text.hpp"
#include "supervisor/host/flush.hpp"
#include "supervisor/service/saved_vms.hpp"
#include "supervisor/service/saving_probe.hpp"

namespace sandglass {
namespace {

using State = LiveSandbox::State;

std::string scratch_prefix(const Home& home) {
  make_directories(home.snapshots_directory());
  return home.snapshots_directory() + "/draft-";
}

SaveOrder order_to_save(Home& home, const SandboxRecord& sandbox, bool memory) {
  const auto rules = home.settings.current()->host;
  if (home.room(rules).free_disk < rules.keep_free_disk)
    throw Error(Code::disk_full, "the host has too little free disk to save a VM (host.keep_free_disk)");
  return {"saving-" + random_id(8), memory ? way_to_save_memory(home, sandbox) : SavedMemory::none};
}

void have_keeper_save(const LiveSandbox& sandbox, const std::string& directory, const SaveOrder& order) {
  try {
    KeeperChannel(directory, {.operation = Operation::save, .save = order}).receive();
  } catch (const KeeperGone&) {
    throw sandbox_ended(sandbox.record().progress);
  }
}

ByteSize size_of_files(int folder) {
  ByteSize size;
  walk_tree(folder, [&](const TreeEntry& entry) {
    size.bytes += static_cast<std::uint64_t>(entry.status.st_blocks) * 512;
    return true;
  });
  return size;
}

// While it exists, calls to the sandbox wait.
class Pausing {
 public:
  Pausing(LiveSandbox& sandbox, bool only_if_unused) : sandbox_(sandbox) {
    sandbox.change([&](State& state) {
      if (state.record.paused()) throw Error(Code::conflict, "the sandbox is paused already");
      if (state.record.ended()) throw sandbox_ended(state.record.progress);
      if (state.pausing || state.record.progress.state != SandboxState::running ||
          (only_if_unused && state.calls_begun != state.calls_ended)) {
        throw Error(Code::conflict, "the sandbox is being paused or resumed; try again");
      }
      state.pausing = true;
    });
  }
  Pausing(const Pausing&) = delete;
  Pausing& operator=(const Pausing&) = delete;
  ~Pausing() {
    sandbox_.change([](State& state) { state.pausing = false; });
  }

 private:
  LiveSandbox& sandbox_;
};

}  // namespace

SnapshotDraft::SnapshotDraft(Home& home, LiveSandbox& sandbox, const SnapshotRequest& request, Caller caller,
                             bool transient)
    : home_(home), scratch_(scratch_prefix(home)), ancestor_{{.name = request.name}, scratch_.path() + "/vm"} {
  if (request.name) check_identifier(*request.name, "/name");
  const LiveSandbox::Use use(sandbox);
  std::unique_lock lock(sandbox.using_saved_vm());
  if (sandbox.record().paused() && !request.index) {
    link_saved_vm(sandbox.directory() + origin_folder, ancestor_.folder, {.memory = request.memory});
  } else {
    lock.unlock();
    const auto directory = sandbox.running_directory(caller);
    auto order = order_to_save(home, sandbox.record(), request.memory);
    order.index = request.index;
    order.transient = transient;
    lock.lock();
    have_keeper_save(sandbox, directory, order);
    const auto saved = fmt::format("{}/{}/{}", directory, base_folder, order.folder);
    check(::rename(saved.c_str(), ancestor_.folder.c_str()), "keep the snapshot");
  }
  describe(sandbox.record());
}

SnapshotDraft::SnapshotDraft(Home& home, const LiveSandbox& run)
    : home_(home), scratch_(scratch_prefix(home)), ancestor_{{}, scratch_.path() + "/vm"} {
  link_saved_vm(run.directory() + origin_folder, ancestor_.folder, {.index = true});
  describe(run.record());
}

void SnapshotDraft::describe(const SandboxRecord& sandbox) {
  const auto& saved = ancestor_.saved = read_saved_vm(ancestor_.folder);
  ancestor_.record = {sandbox.id,
                      ancestor_.record.name,
                      sandbox.account,
                      sandbox.project,
                      sandbox.id,
                      sandbox.image,
                      sandbox.image_digest,
                      sandbox.size_class,
                      saved.size,
                      saved.memory != SavedMemory::none,
                      saved.index,
                      saved.heritage.checkout,
                      size_of_files(open_file(ancestor_.folder, O_RDONLY).get()),
                      wall_now()};
}

SnapshotRecord SnapshotDraft::keep(const std::string& id) {
  auto& record = ancestor_.record;
  record.id = id;
  const auto folder = folder_of(home_, record);
  check(::rename(std::exchange(ancestor_.folder, folder).c_str(), folder.c_str()), "keep the snapshot");
  try {
    pin(home_, id, folder, record.image_digest, ancestor_.saved.template_name);
    flush_tree(open_file(folder, O_RDONLY).get());
    ::fsync(open_file(home_.snapshots_directory(), O_RDONLY).get());
    home_.store.transaction(Durability::power_cut, [&] { home_.store.add_snapshot(record); });
  } catch (const Error&) {
    remove_tree(folder);
    unpin(home_, id);
    throw;
  }
  return record;
}

SnapshotRecord find_snapshot(Home& home, const Principal& who, const std::string& reference) {
  auto found = home.store.snapshot(reference);
  if (!found || !who.scope().covers(*found)) found = home.store.snapshot_named({who.account, who.project}, reference);
  if (found) return *found;
  throw Error(Code::not_found, "there is no snapshot " + in_quotes(reference) + "; `sandglass snapshots ls` lists them",
              "/from");
}

Ancestor ancestor_named(Home& home, const Principal& who, const std::string& reference) {
  const auto record = find_snapshot(home, who, reference);
  if (record.account != who.account) throw Error(Code::forbidden, "the snapshot is another account's", "/from");
  return {record, folder_of(home, record), read_saved_vm(folder_of(home, record))};
}

std::string folder_of(const Home& home, const SnapshotRecord& snapshot) {
  return home.snapshots_directory() + "/" + snapshot.id;
}

void remove_snapshot(Home& home, const SnapshotRecord& snapshot) {
  const TemporaryDirectory bin(scratch_prefix(home));
  home.store.transaction(Durability::power_cut, [&] { home.store.remove_snapshot(snapshot.id); });
  const std::scoped_lock lock(home.using_snapshots);
  ::rename(folder_of(home, snapshot).c_str(), (bin.path() + "/vm").c_str());
  unpin(home, snapshot.id);
}

void remove_unlisted_snapshots(Home& home) {
  const Fd folder = open_if_present(home.snapshots_directory(), O_RDONLY);
  for (const auto& name : folder ? list_directory(folder.get()) : std::vector<std::string>()) {
    if (!home.store.snapshot(name)) remove_tree(home.snapshots_directory() + "/" + name);
  }
}

void pause_sandbox(Home& home, LiveSandbox& sandbox, const PauseRequest& request, Caller caller, bool only_if_unused,
                   const std::function<void()>& meanwhile) {
  sandbox.wait_for(SandboxState::running, caller);
  const auto record = sandbox.record();
  if (!record.ended() && !record.progress.steps.empty())
    throw Error(Code::conflict, "a run is never paused; take a snapshot of it, or create a sandbox instead");
  auto order = order_to_save(home, record, request.memory);
  order.pause = true;
  const Pausing pausing(sandbox, only_if_unused);
  {
    const std::scoped_lock lock(sandbox.using_saved_vm());
    have_keeper_save(sandbox, sandbox.attempt_directory(record.attempts), order);
  }
  sandbox.wait_for(SandboxState::paused, {});
  if (sandbox.record().ended()) throw sandbox_ended(sandbox.record().progress);
  if (meanwhile) meanwhile();
}

}  // namespace sandglass
