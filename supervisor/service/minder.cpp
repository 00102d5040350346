#include "supervisor/service/minder.hpp"

#include <unistd.h>

#include <utility>

#include <algorithm>
#include <thread>
#include "common/base/files.hpp"
#include "supervisor/host/flush.hpp"
#include "supervisor/host/journal.hpp"
#include "supervisor/policy/failures.hpp"
#include "supervisor/service/caches.hpp"
#include "supervisor/service/hooks.hpp"
#include "supervisor/service/launch.hpp"
#include "supervisor/service/ledger.hpp"
#include "supervisor/service/machines.hpp"
#include "supervisor/service/saved_vms.hpp"
#include "supervisor/service/saving_probe.hpp"
#include "supervisor/service/snapshots.hpp"
#include "supervisor/vm/cgroup.hpp"

namespace sandglass {
namespace {

// A keeper answers at once unless it is stopped or stuck.
constexpr auto keeper_patience = 5s;

using State = LiveSandbox::State;

}  // namespace

Minder::Minder(Home& home, std::shared_ptr<LiveSandbox> sandbox, Origin origin, Succession succession)
    : home_(home),
      sandbox_(std::move(sandbox)),
      origin_(origin),
      succession_(std::move(succession)),
      config_(home.settings.current()) {}

Minder::~Minder() {
  if (keeper_) keeper_->wait();
  or_journal("cgroups", remove_empty_cgroups);
}

std::optional<Timestamp> Minder::run() {
  try {
    return settle(origin_ == Origin::queue ? attempt() : watch());
  } catch (const std::exception& error) {
    kill_keeper(directory());
    const auto outcome = ended_by({SandboxEnd::host_fault, Fault::platform, error.what()}, *sandbox_);
    clear_up();
    if (!stays_paused(outcome)) conclude(home_, *sandbox_, outcome);
    return std::nullopt;
  }
}

std::optional<Timestamp> Minder::settle(Progression outcome) {
  const auto record = sandbox_->record();
  clear_up();
  if (outcome.state == SandboxState::paused) {
    after_pause(outcome);
    return std::nullopt;
  }
  if (stays_paused(outcome)) return std::nullopt;
  if (never_began_) {
    remove_tree(directory());
    queue_again(record.attempts - 1);
    return Timestamp{};
  }
  or_journal(record.id, [&] { home_.store.record_attempt(record, outcome); });
  const auto retry_at = outcome.reason == SandboxEnd::boot_failed ? after_failed_boot(outcome) : std::nullopt;
  if (!retry_at) conclude(home_, *sandbox_, outcome);
  return retry_at;
}

// So does one that failed to resume.
bool Minder::stays_paused(const Progression& outcome) {
  if (!outcome.paused_at || outcome.ready_at) return false;
  stay_paused(home_, *sandbox_, outcome.message.value_or("") + "; `resume --disk-only` boots its disk");
  return true;
}

Progression Minder::attempt() {
  const auto record = sandbox_->record();
  auto [spec, secret_values] = record.progress.paused_at ? Launch{} : launch_for(home_, record, *config_);
  Orders orders{.id = record.id,
                .directory = directory(),
                .config = *config_,
                .spec = std::move(spec),
                .secret_values = std::move(secret_values),
                .progress = record.progress};
  try {
    make_directories(orders.directory);
    const auto image = home_.images.find(record.image_digest);
    if (!image) throw Error(Code::image_not_found, "its image has been removed");
    const Machines machines(
        home_.images_path, orders.config, [this](std::string_view line) { notify(line); }, sandbox_->stop_signal());
    orders.boot = machines.plan(*image, record.size, orders.directory);
    if (const auto stop = requested_stop()) return ended_by(*stop, *sandbox_);
    prepare(orders, record);
    keeper_.emplace(home_.pool.start(std::move(orders)));
  } catch (const Error& error) {
    return ended_by({SandboxEnd::boot_failed, Fault::platform, error.what()}, *sandbox_);
  }
  return watch();
}

void Minder::prepare(Orders& orders, const SandboxRecord& record) {
  prepare_base(home_, record, sandbox_->look([](const State& state) { return !state.resume || state.resume->memory; }),
               orders);
  const auto& spec = orders.spec;
  if (spec.is_saved_after_steps() || spec.keeping.pause_at_limit)
    orders.memory_to_save = way_to_save_memory(home_, record);
  if (spec.keeping.cache) lend_cache(home_, record, orders.directory);
  const auto source = std::string("/") + keeper_file::source;
  if (spec.source.upload)
    check(::link((sandbox_->directory() + source).c_str(), (orders.directory + source).c_str()), "pass on the source");
  if (orders.notice) notify(*orders.notice);
  save_if_possible(home_, *sandbox_, [&](SandboxRecord& latest) {
    latest.accelerator = orders.boot.machine.accelerator;
    if (orders.notice && std::ranges::count(latest.warnings, *orders.notice) == 0)
      latest.warnings.push_back(*orders.notice);
  });
}

Progression Minder::watch() {
  const auto interval = tick_interval(config_->time);
  try {
    KeeperChannel keeper(directory(), {Operation::watch});
    for (auto ticked_at = steady_now();;) {
      const auto frame = keeper.receive(interval, stop_passed_on_ ? -1 : sandbox_->stop_signal());
      if (frame && frame->type == FrameType::status) {
        auto progress = decode<KeeperStatus>(frame->payload).progress;
        if (progress.state >= SandboxState::paused) return progress;
        take(progress);
      } else if (frame) {
        sandbox_->change([&](State& state) {
          state.record.activity = decode<Activity>(frame->payload);
          state.heard_at = steady_now();
        });
      }
      if (elapsed_since(ticked_at) >= interval) {
        ticked_at = steady_now();
        attendance_.tick(*sandbox_, config_->time);
        pause_if_idle();
      }
      pass_on_stop();
      pass_on_wind_down();
    }
  } catch (const KeeperGone&) {
    return last_word();
  }
}

void Minder::pause_if_idle() {
  if (!attendance_.finds_idle(*sandbox_, config_->time)) return;
  std::thread([&home = home_, sandbox = sandbox_] {
    or_journal(sandbox->record().id, [&] { pause_sandbox(home, *sandbox, {}, {}, true); });
  }).detach();
}

// Once the VM is ready there is no retry, and no more need of the source, the secrets or the state that it came from.
// That a paused sandbox has gone on must outlast a power cut, or it would go back to before commands that it ran.
void Minder::take(const Progression& progress) {
  const auto before = sandbox_->record();
  const bool became_ready = progress.ready_at && !before.progress.ready_at;
  if (became_ready) {
    home_.vault.drop(before.id);
    remove_tree(sandbox_->directory() + "/" + keeper_file::source);
  }
  save_if_possible(
      home_, *sandbox_, [&](SandboxRecord& record) { record.progress = progress; },
      became_ready && before.progress.paused_at ? Durability::power_cut : Durability::crash);
  if (!became_ready || (!before.from && !before.progress.paused_at)) return;
  std::unique_lock lock(sandbox_->using_saved_vm());
  sandbox_->change([](State& state) { state.resume.reset(); });
  remove_tree(sandbox_->directory() + origin_folder);
  remove_tree(directory() + "/" + base_folder + "/" + pages_file);
}

// The keeper has gone, or has no more use for its files.
void Minder::clear_up() {
  const auto record = sandbox_->record();
  or_journal(record.id, [&] { take_back_cache(home_, record, directory()); });
  const std::scoped_lock lock(sandbox_->using_saved_vm());
  const auto paused = directory() + "/" + keeper_file::paused;
  const auto origin = sandbox_->directory() + origin_folder;
  or_journal(record.id, [&] {
    if (file_exists(paused)) {
      remove_tree(origin);
      check(::rename(paused.c_str(), origin.c_str()), "keep the paused VM");
      pin(home_, record.id, origin, record.image_digest, read_saved_vm(origin).template_name);
      flush_tree(open_file(origin, O_RDONLY).get());
      ::fsync(open_file(sandbox_->directory(), O_RDONLY).get());
    }
    remove_tree(directory() + "/" + base_folder);
    unpin(home_, record.id + "-vm");
  });
}

void Minder::after_pause(Progression outcome) {
  home_.vault.drop(sandbox_->record().id);
  if (!read_saved_vm(sandbox_->directory() + origin_folder).heritage.spec.is_saved_after_steps()) {
    settle_pause(home_, *sandbox_, outcome);
    return;
  }
  auto ending = requested_stop().value_or(Ending{SandboxEnd::succeeded, Fault::none, "all steps are done"});
  try {
    if (ending.reason == SandboxEnd::succeeded) succession_(*sandbox_);
  } catch (const Error& error) {
    ending = {SandboxEnd::failed, error.code() == Code::internal ? Fault::platform : Fault::limit,
              std::string("its branches or snapshot could not be made: ") + error.what()};
  }
  outcome.end(ending, std::exchange(outcome.paused_at, std::nullopt).value());
  conclude(home_, *sandbox_, outcome);
}

void Minder::pass_on_stop() {
  const auto stop = requested_stop();
  if (!stop || std::exchange(stop_passed_on_, true)) return;
  killed_keeper_ = !tell_keeper(Operation::stop, *stop);
  if (killed_keeper_) kill_keeper(directory());
}

void Minder::pass_on_wind_down() {
  const auto ending = sandbox_->look(
      [](const State& state) { return state.record.progress.ready_at ? state.wind_down : std::nullopt; });
  if (ending && !std::exchange(wind_down_passed_on_, true)) tell_keeper(Operation::wind_down, *ending);
}

// Returns false if it is there and does not answer.
bool Minder::tell_keeper(Operation operation, const Ending& ending) const {
  try {
    KeeperChannel keeper(directory(), {.operation = operation, .reason = ending.reason, .message = ending.message});
    return keeper.receive(keeper_patience).has_value();
  } catch (const Error& error) {
    if (error.code() != Code::sandbox_ended) throw;
    return true;  // It has ended by itself, as the watch is about to say.
  }
}

Progression Minder::last_word() {
  const auto record = sandbox_->record();
  const auto status = read_keeper_status(directory());
  // After a power cut the file can be older than the record.
  auto progress = status && status->progress.state >= record.progress.state ? status->progress : record.progress;
  if (progress.state >= SandboxState::paused) return progress;
  or_journal(record.id, [&] { remove_drafts(directory()); });
  const auto now = wall_now();
  Ending ending{SandboxEnd::vm_lost, Fault::platform, "its keeper died, and the VM with it"};
  if (killed_keeper_) {
    ending = *requested_stop();
  } else if (!progress.ready_at && !home_.vault.get(record.id)) {
    // Without a reboot, the status file would be proof that no step had begun.
    ending = {SandboxEnd::host_fault, Fault::platform, "the host restarted while the VM was starting; run it again"};
  } else if (!progress.ready_at) {
    ending.reason = SandboxEnd::boot_failed;
    never_began_ = origin_ == Origin::adoption && !status;
  } else if (now + 100ms >= progress.deadline_at) {
    ending = {SandboxEnd::time_limit, Fault::platform,
              "its keeper fell silent, and the VM was gone by the hard deadline"};
  }
  if (progress.paused_at && !killed_keeper_) ending.message = "its keeper died while the VM was starting";
  if (progress.bundle) progress.bundle->fall_short(ending.message);
  progress.end(ending, std::min(now, progress.deadline_at.value_or(now)));
  return progress;
}

// The alert comes before the ending is stored, so that a crash can repeat it but not lose it.
std::optional<Timestamp> Minder::after_failed_boot(Progression& outcome) {
  if (const auto stop = requested_stop()) {
    outcome = ended_by(*stop, *sandbox_);
    return std::nullopt;
  }
  const auto record = sandbox_->record();
  const bool vm_was_created = file_exists(directory() + "/" + keeper_file::console);
  const auto delay = boot_retry_delay(record.attempts, vm_was_created, config_->time);
  if (!delay) {
    or_journal(record.id, [&] { alert_boot_failed(*config_, *sandbox_, outcome.message.value_or("")); });
    return std::nullopt;
  }
  notify(outcome.message.value_or("") + "; trying once more");
  queue_again(record.attempts);
  return *delay == 0s ? Timestamp{} : wall_now() + *delay;
}

void Minder::queue_again(std::uint32_t attempts) {
  save_if_possible(home_, *sandbox_, [&](SandboxRecord& record) {
    const auto& before = record.progress;
    record.progress = {
        .time_limit = before.time_limit, .network = before.network, .steps = before.steps, .checkout = before.checkout};
    record.attempts = attempts;
  });
}

void Minder::notify(std::string_view line) {
  sandbox_->change([&](State& state) {
    state.notices.push_back(state.record.account == local_account ? std::string(line)
                                                                  : home_.without_host_paths(std::string(line)));
  });
}

std::optional<Ending> Minder::requested_stop() const {
  return sandbox_->look([](const State& state) { return state.stop; });
}

std::string Minder::directory() const {
  return sandbox_->attempt_directory(sandbox_->look([](const State& state) { return state.record.attempts; }));
}

}  // namespace sandglass
