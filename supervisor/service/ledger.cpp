#include "supervisor/service/ledger.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "common/base/files.hpp"
#include "supervisor/host/journal.hpp"
#include "supervisor/policy/failures.hpp"
#include "supervisor/policy/metering.hpp"
#include "supervisor/service/saved_vms.hpp"

namespace sandglass {
namespace {

void report_new_state(Counters& counters, const SandboxRecord& record, SandboxState before, Duration spent_in_it) {
  const auto& progress = record.progress;
  StringMap facts{{"sandbox", record.id},
                  {"account", record.account},
                  {"project", record.project},
                  {"state", std::string(name_of(progress.state))}};
  if (before == SandboxState::booting && progress.state == SandboxState::running) counters.count_start(spent_in_it);
  if (progress.reason && progress.fault) {
    counters.count_ending(*progress.reason, *progress.fault);
    facts.insert(
        {{"reason", std::string(name_of(*progress.reason))}, {"fault", std::string(name_of(*progress.fault))}});
    if (progress.fault == Fault::platform) facts.insert({{"level", "error"}, {"cause", progress.message.value_or("")}});
  }
  const auto message = record.id + " is " + facts["state"];
  journal(message, std::move(facts));
}

// The caller holds the sandbox's lock for saving.
void publish(Home& home, LiveSandbox& sandbox, SandboxRecord record) {
  const auto [before, since] = sandbox.look(
      [](const LiveSandbox::State& state) { return std::pair(state.record.progress.state, state.state_changed_at); });
  const bool is_new_state = before != record.progress.state;
  if (is_new_state) report_new_state(home.counters, record, before, elapsed_since(since));
  sandbox.change([&](LiveSandbox::State& state) {
    record.activity = record.progress.state > SandboxState::running ? Activity{} : state.record.activity;
    state.record = std::move(record);
    if (is_new_state) state.state_changed_at = steady_now();
  });
}

// Several LiveSandbox objects can stand for one that has ended, so only the store is sure to be up to date.
SandboxRecord latest_record(Store& store, const LiveSandbox& sandbox) {
  auto record = sandbox.record();
  const auto stored = record.ended() ? store.find(record.id) : std::nullopt;
  return stored && stored->ended() ? *stored : record;
}

Evidence gather_evidence(Store& store, const LiveSandbox& sandbox, const SandboxRecord& record) {
  Evidence evidence;
  or_journal(record.id, [&] { evidence.run = store.run_of(record.id); });
  const Fd folder(::open(sandbox.attempt_directory(record.attempts).c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  struct stat flag{};
  const bool is_set = ::fstatat(folder.get(), keeper_file::reached_outside, &flag, AT_SYMLINK_NOFOLLOW) == 0;
  if (is_set || errno == ENOENT) evidence.reached_outside = is_set;
  return evidence;
}

void record_loss(Store& store, const LiveSandbox& sandbox, SandboxRecord& record) {
  const auto evidence = gather_evidence(store, sandbox, record);
  record.loss = judge_loss(evidence);
  store.audit(AuditEntry::about(record, "job.lost", "sandglass", record.loss->doubts));
  if (!record.loss->acknowledged_by) return;
  store.audit(AuditEntry::about(record, "job.auto_acknowledge", "sandglass", grounds_to_acknowledge(*evidence.run)));
}

void add_to_meter(SandboxRecord& record) {
  const auto use = total_of(daily_use(record, wall_now()));
  const auto before = record.metered.value_or(Metered{});
  record.metered = {before.time + use.time, before.cost + use.cost};
}

void remove_working_files(const Home& home, LiveSandbox& sandbox) {
  const std::scoped_lock lock(sandbox.using_saved_vm());
  or_journal(sandbox.record().id, [&] { remove_tree(sandbox.directory() + origin_folder); });
  unpin(home, sandbox.record().id);
  ::unlink((sandbox.directory() + "/" + keeper_file::source).c_str());
  for (std::uint32_t attempt = 1; attempt <= sandbox.record().attempts; ++attempt) {
    for (const char* name : {keeper_file::socket, keeper_file::lock, keeper_file::source}) {
      ::unlink((sandbox.attempt_directory(attempt) + "/" + name).c_str());
    }
  }
}

}  // namespace

void save(Home& home, LiveSandbox& sandbox, Durability durability, const RecordChange& change) {
  const std::scoped_lock lock(sandbox.saving());
  SandboxRecord record;
  home.store.transaction(durability, [&] {
    record = latest_record(home.store, sandbox);
    change(record);
    home.store.update(record);
  });
  publish(home, sandbox, std::move(record));
}

void save_if_possible(Home& home, LiveSandbox& sandbox, const RecordChange& change, Durability durability) {
  if (or_journal(sandbox.record().id, [&] { save(home, sandbox, durability, change); })) return;
  const std::scoped_lock lock(sandbox.saving());
  auto record = sandbox.record();
  or_journal(record.id, [&] { change(record); });
  publish(home, sandbox, std::move(record));
}

void conclude(Home& home, LiveSandbox& sandbox, const Progression& outcome) {
  const auto id = sandbox.record().id;
  const auto end = [&](SandboxRecord& record) {
    record.progress = outcome;
    if (outcome.message && record.account != local_account)
      record.progress.message = home.without_host_paths(*outcome.message);
    record.waiting.reset();
  };
  const auto end_and_account = [&](SandboxRecord& record) {
    end(record);
    add_to_meter(record);
    for (const auto& day : daily_use(record, wall_now())) home.store.add_usage(day);
    if (is_lost_run(outcome)) record_loss(home.store, sandbox, record);
  };
  home.vault.drop(id);
  remove_working_files(home, sandbox);
  const bool is_stored = or_journal(id, [&] { save(home, sandbox, Durability::crash, end_and_account); });
  sandbox.change([&](LiveSandbox::State& state) { state.ending_is_unstored = !is_stored; });
  if (is_stored) return;
  const std::scoped_lock lock(sandbox.saving());
  auto record = sandbox.record();
  end(record);
  publish(home, sandbox, std::move(record));
}

void settle_pause(Home& home, LiveSandbox& sandbox, const Progression& outcome) {
  const auto pause = [&](SandboxRecord& record) {
    record.progress = outcome;
    record.progress.ended_at = outcome.paused_at;
    add_to_meter(record);
    const auto days = daily_use(record, wall_now());
    record.progress.ready_at = record.progress.ended_at = std::nullopt;
    for (const auto& day : days) home.store.add_usage(day);
  };
  sandbox.change([](LiveSandbox::State& state) { state.resume.reset(); });
  save_if_possible(home, sandbox, pause, Durability::power_cut);
}

void stay_paused(Home& home, LiveSandbox& sandbox, const std::string& why) {
  save_if_possible(home, sandbox, [](SandboxRecord& record) {
    auto& progress = record.progress;
    progress.state = SandboxState::paused;
    progress.keeper_pid = progress.qemu_pid = std::nullopt;
    progress.deadline_at.reset();
    record.waiting.reset();
  });
  sandbox.change([&](LiveSandbox::State& state) {
    state.resume.reset();
    state.resume_failure = state.record.account == local_account ? why : home.without_host_paths(why);
  });
}

Progression ended_by(const Ending& ending, const LiveSandbox& sandbox) {
  auto progress = sandbox.record().progress;
  progress.end(ending, wall_now());
  return progress;
}

void acknowledge(Home& home, LiveSandbox& sandbox, const Principal& who) {
  save(home, sandbox, Durability::power_cut, [&](SandboxRecord& record) {
    if (!record.loss) throw Error(Code::conflict, record.id + " is not a lost run, so there is nothing to acknowledge");
    if (record.loss->acknowledged_by) return;
    record.loss->acknowledged_by = who.name();
    home.store.audit(AuditEntry::about(record, "job.acknowledge", who.name()));
  });
}

}  // namespace sandglass
