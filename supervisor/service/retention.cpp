#include "supervisor/service/retention.hpp"

#include <thread>

#include "common/base/files.hpp"
#include "supervisor/host/journal.hpp"
#include "supervisor/service/caches.hpp"
#include "supervisor/service/ledger.hpp"
#include "supervisor/service/snapshots.hpp"

namespace sandglass {
namespace {

void remove_outputs(Home& home, const std::string& id) {
  LiveSandbox sandbox(home.store.find(id).value(), home.directory_of(id));
  save(home, sandbox, Durability::crash, [](SandboxRecord& record) { record.outputs_expired = true; });
  remove_tree(sandbox.directory());
  home.store.note_outputs_removed(id);
}

void remove_expired_state(Home& home, Timestamp now) {
  const auto retention = home.settings.current()->retention;
  for (const auto& snapshot : home.store.snapshots_from(now - retention.snapshots)) remove_snapshot(home, snapshot);
  remove_caches_from(home, now - retention.caches);
}

}  // namespace

void remove_expired_outputs(Home& home, Timestamp now) {
  constexpr std::size_t page = 500;
  const auto ended_by = now - home.settings.current()->retention.outputs;
  for (bool progress = true; progress;) {
    progress = false;
    for (const auto& id : home.store.with_outputs_from(ended_by, page)) {
      progress = or_journal(id, [&] { remove_outputs(home, id); }) || progress;
    }
  }
}

// It wakes every second, so that a new interval in config.yaml need not wait out the old one.
void start_retention(Home& home) {
  std::thread([&home] {
    for (;;) {
      or_journal("retention", [&] { remove_expired_outputs(home, wall_now()); });
      or_journal("retention", [&] { remove_expired_state(home, wall_now()); });
      for (const auto last = steady_now(); elapsed_since(last) < home.settings.current()->retention.interval;) {
        std::this_thread::sleep_for(1s);
      }
    }
  }).detach();
}

}  // namespace sandglass
