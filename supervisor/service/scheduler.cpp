#include "supervisor/service/scheduler.hpp"

#include <algorithm>
#include <ranges>
#include <thread>

#include "common/base/files.hpp"
#include "supervisor/host/journal.hpp"
#include "supervisor/policy/accounts.hpp"
#include "supervisor/policy/time.hpp"
#include "supervisor/service/ledger.hpp"
#include "supervisor/service/snapshots.hpp"
#include "supervisor/vm/cgroup.hpp"

namespace sandglass {
namespace {

using State = LiveSandbox::State;

void say_why_it_waits(LiveSandbox& sandbox, const std::string& reason) {
  if (sandbox.look([&](const State& state) { return state.record.waiting == reason; })) return;
  sandbox.change([&](State& state) {
    state.record.waiting = reason;
    if (!state.awaits_source) state.notices.push_back(reason);
  });
}

}  // namespace

Scheduler::Scheduler(Home& home, Succession succession) : home_(home), succession_(std::move(succession)) {
  auto records = home_.store.list({.limit = UINT32_MAX});
  std::ranges::reverse(records);
  std::set<std::string> ids;
  for (const auto& record : records) ids.insert(record.id);
  or_journal("the vault", [&] { home_.vault.drop_all_but(ids); });
  or_journal("snapshots", [&] { remove_unlisted_snapshots(home_); });
  const std::scoped_lock lock(mutex_);
  for (const auto& record : records) {
    StoredRun run;
    or_journal(record.id, [&] { run = home_.store.run_of(record.id); });
    const auto place = enter(record, run);
    place->second.paused = record.paused();
    if (record.progress.paused_at) place->second.waiter.created_at = wall_now();
    if (record.progress.state != SandboxState::queued && !record.paused()) mind(place, Origin::adoption);
  }
  std::thread([this] {
    for (;; std::this_thread::sleep_for(tick_interval(home_.settings.current()->time))) {
      or_journal("the queue", [this] { tick(); });
      or_journal("cgroups", remove_empty_cgroups);
    }
  }).detach();
}

Scheduler::Entries::iterator Scheduler::enter(const SandboxRecord& record, const StoredRun& run) {
  auto sandbox = std::make_shared<LiveSandbox>(record, home_.directory_of(record.id), [this] {
    home_.settings.reload();
    reconsider();
  });
  const bool awaits_source =
      run.spec.source.upload && !record.started_at && !file_exists(sandbox->directory() + "/" + keeper_file::source);
  sandbox->change([&](State& state) { state.awaits_source = awaits_source; });
  const std::scoped_lock lock(index_mutex_);
  index_.emplace(record.id, sandbox);
  const Waiter waiter{record.account, record.size, record.created_at, run.spec.location};
  return entries_
      .emplace(++submissions_, Entry{sandbox, record.id, record.project, waiter, !record.progress.steps.empty(),
                                     record.free, run.confirmed})
      .first;
}

// One whose ending is not stored stays, where it can be found, until the store works again.
void Scheduler::leave(Entries::iterator place) {
  if (place->second.sandbox->look([](const State& state) { return state.ending_is_unstored; })) return;
  const std::scoped_lock lock(index_mutex_);
  index_.erase(place->second.id);
  entries_.erase(place);
}

std::vector<std::shared_ptr<LiveSandbox>> Scheduler::add(std::span<const NewRun> runs) {
  const std::scoped_lock lock(mutex_);
  std::vector<std::shared_ptr<LiveSandbox>> added;
  for (const auto& each : runs) added.push_back(enter(each.record, each.run)->second.sandbox);
  advance();
  return added;
}

void Scheduler::reconsider() {
  const std::scoped_lock lock(mutex_);
  advance();
}

void Scheduler::tick() {
  home_.settings.poll();
  const auto config = home_.settings.current();
  const std::scoped_lock lock(mutex_);
  for (auto& [number, entry] : entries_) {
    if (!entry.minded && !entry.paused) entry.attendance.tick(*entry.sandbox, config->time);
  }
  advance();
}

void Scheduler::advance() {
  if (entries_.empty()) return;
  const auto config = home_.settings.current();
  const auto now = wall_now();
  tend_paused(*config, now);
  enforce_budgets(*config);
  remove_stopped();
  const auto line = line_up();
  if (line.entries.empty()) return;
  const auto admission = admit(line.waiters, line.occupancy, home_.room(config->host), *config, now);
  for (std::size_t place = 0; place < line.entries.size(); ++place) {
    const auto& reason = admission.reasons[place];
    if (reason.empty()) continue;
    auto& sandbox = *line.entries[place]->second.sandbox;
    say_why_it_waits(sandbox, reason);
    if (const auto ending = queue_deadline(line.waiters[place], reason, config->time, now))
      turn_away(line.entries[place]->second, *ending);
  }
  // If one cannot be started, neither is any behind it.
  or_journal("the queue", [&] {
    for (const auto place : admission.starting) start(line.entries[place], *config);
  });
}

void Scheduler::tend_paused(const Config& config, Timestamp now) {
  for (auto& [number, entry] : entries_) {
    if (!entry.paused) continue;
    const auto [paused_at, resume] = entry.sandbox->look(
        [](const State& state) { return std::pair(state.record.progress.paused_at, state.resume); });
    if (resume) {
      queue_to_resume(entry, *resume, config);
    } else if (now - paused_at.value() >= config.retention.paused) {
      entry.sandbox->request_stop({SandboxEnd::time_limit, Fault::limit,
                                   "it was paused for " + to_text(config.retention.paused) + " (retention.paused)"});
    }
  }
}

// The last keeper's status goes first, or it could pass for the next one's.
void Scheduler::queue_to_resume(Entry& entry, const ResumeRequest& request, const Config& config) {
  auto& sandbox = *entry.sandbox;
  try {
    home_.expect_no_drain();
    const auto terms = terms_of(config, entry.waiter.account);
    remove_tree(sandbox.attempt_directory(sandbox.record().attempts) + "/" + keeper_file::status);
    save(home_, sandbox, Durability::crash, [&](SandboxRecord& record) {
      auto& progress = record.progress;
      progress.state = SandboxState::queued;
      ++record.resumes;
      if (!request.timeout) return;
      progress.time_limit = time_limit_for(request.timeout, terms.policy, terms.plan);
      progress.time_used = 0s;
    });
    sandbox.change([](State& state) {
      state.notices.clear();
      state.wind_down.reset();
    });
    entry.paused = false;
    entry.waiter.size = sandbox.record().size;
    entry.waiter.created_at = wall_now();
  } catch (const Error& error) {
    stay_paused(home_, sandbox, error.what());
  }
}

void Scheduler::turn_away(Entry& entry, const Ending& ending) {
  entry.paused = entry.sandbox->record().progress.paused_at.has_value();
  entry.paused ? stay_paused(home_, *entry.sandbox, ending.message) : entry.sandbox->request_stop(ending);
}

void Scheduler::enforce_budgets(const Config& config) {
  std::map<std::string, std::optional<std::string>> used_up;
  for (auto& [number, entry] : entries_) {
    if (entry.paused) continue;
    const auto [verdict, is_new] = used_up.try_emplace(entry.waiter.account);
    if (is_new) verdict->second = home_.budget_used_up(entry.waiter.account, config, wall_now());
    if (!verdict->second || entry.is_free) continue;
    const Ending ending{SandboxEnd::out_of_budget, Fault::limit, *verdict->second};
    if (entry.minded) {
      entry.sandbox->change([&](State& state) { state.wind_down = ending; });
    } else {
      turn_away(entry, ending);
    }
  }
}

void Scheduler::remove_stopped() {
  for (auto next = entries_.begin(); next != entries_.end();) {
    const auto place = next++;
    auto& sandbox = *place->second.sandbox;
    const auto [stop, is_unstored] =
        sandbox.look([](const State& state) { return std::pair(state.stop, state.ending_is_unstored); });
    if ((!stop && !is_unstored) || place->second.minded) continue;
    conclude(home_, sandbox, is_unstored ? sandbox.record().progress : ended_by(*stop, sandbox));
    leave(place);
  }
}

// A sandbox's room is free once it has ended, which may be before its Minder has come back. Whether it was lost is
// stored by then, so the store is asked only afterwards.
Scheduler::Line Scheduler::line_up() {
  Line line{.occupancy = history_};
  for (const auto& [number, entry] : entries_) {
    if (!entry.minded ||
        entry.sandbox->look([](const State& state) { return state.record.progress.state > SandboxState::running; }))
      continue;
    line.occupancy.add(entry.waiter.account, entry.waiter.size.memory);
  }
  std::map<std::pair<std::string, std::string>, std::optional<std::string>> losses;
  for (auto place = entries_.begin(); place != entries_.end(); ++place) {
    const auto& entry = place->second;
    if (entry.minded || entry.paused) continue;
    if (entry.sandbox->look([](const State& state) { return state.ending_is_unstored; })) continue;
    line.entries.push_back(place);
    auto& waiter = line.waiters.emplace_back(entry.waiter);
    waiter.awaits_source = entry.sandbox->look([](const State& state) { return state.awaits_source; });
    const auto [loss, is_new] = losses.try_emplace({waiter.account, entry.project});
    if (is_new) loss->second = home_.store.unacknowledged_loss(waiter.account, entry.project);
    if (entry.is_run && loss->second != entry.confirmed) waiter.lost_run = loss->second;
  }
  return line;
}

// That it has left the queue is on disk before anything runs, or a power cut could make it run twice.
void Scheduler::start(Entries::iterator place, const Config& config) {
  save(home_, *place->second.sandbox, Durability::power_cut, [&](SandboxRecord& record) {
    if (!record.progress.paused_at) ++record.attempts;  // One that resumes goes on in its folder.
    record.progress.state = SandboxState::booting;
    record.started_at = record.started_at.value_or(wall_now());
    record.location = config.location;
    record.waiting.reset();
  });
  history_.accounts[place->second.waiter.account].last_turn = ++history_.turns;
  mind(place, Origin::queue);
}

void Scheduler::mind(Entries::iterator place, Origin origin) {
  place->second.minded = true;
  std::thread([this, place, origin, sandbox = place->second.sandbox] {
    Minder minder(home_, sandbox, origin, succession_);
    const auto retry_at = minder.run();
    const std::scoped_lock lock(mutex_);
    place->second.minded = false;
    place->second.waiter.not_before = retry_at;
    place->second.paused = sandbox->record().paused();
    if (!retry_at && !place->second.paused) leave(place);
    or_journal("the queue", [this] { advance(); });
  }).detach();
}

std::shared_ptr<LiveSandbox> Scheduler::find(const std::string& id) {
  const std::scoped_lock lock(index_mutex_);
  const auto found = index_.find(id);
  return found == index_.end() ? nullptr : found->second;
}

std::vector<std::shared_ptr<LiveSandbox>> Scheduler::all() {
  const std::scoped_lock lock(index_mutex_);
  std::vector<std::shared_ptr<LiveSandbox>> sandboxes;
  sandboxes.reserve(index_.size());
  for (const auto& [id, sandbox] : index_) sandboxes.push_back(sandbox);
  return sandboxes;
}

std::size_t Scheduler::queued(const std::string& account) {
  const std::scoped_lock lock(mutex_);
  return std::ranges::count_if(entries_, [&](const auto& each) {
    return !each.second.minded && !each.second.paused && each.second.waiter.account == account;
  });
}

std::optional<std::string> Scheduler::reason_to_wait(const SandboxRecord& record) {
  const auto config = home_.settings.current();
  const std::scoped_lock lock(mutex_);
  auto line = line_up();
  line.waiters.push_back({record.account, record.size, record.created_at});
  const auto reason = admit(line.waiters, line.occupancy, home_.room(config->host), *config, wall_now()).reasons.back();
  return reason.empty() ? std::nullopt : std::optional(reason);
}

}  // namespace sandglass
