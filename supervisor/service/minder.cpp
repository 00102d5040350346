#include "supervisor/service/minder.hpp"

#include <unistd.h>

#include <cstdio>
#include <utility>

#include "common/base/files.hpp"
#include "supervisor/service/machines.hpp"

namespace sandglass {
namespace {

constexpr std::uint32_t boot_attempts = 2;
// A keeper answers at once unless it is stopped or stuck.
constexpr auto keeper_patience = 5s;

using State = LiveSandbox::State;

}  // namespace

Minder::Minder(std::shared_ptr<LiveSandbox> sandbox, Store& store, Config config, std::string images_directory,
               std::optional<Launch> launch)
    : sandbox_(std::move(sandbox)),
      store_(store),
      config_(std::move(config)),
      images_directory_(std::move(images_directory)),
      launch_(std::move(launch)),
      tick_interval_(std::min<Duration>(config_.time.lease / 8, 1s)) {}

void Minder::run() {
  Progression outcome;
  try {
    outcome = launch_ ? start() : adopt();
  } catch (const std::exception& error) {
    kill_keeper(directory());
    outcome = ended({SandboxEnd::host_fault, Fault::platform, error.what()});
  }
  finish(outcome);
}

Progression Minder::start() {
  if (const auto ending = await_source()) return ended(*ending);
  for (;;) {
    auto outcome = attempt();
    const auto record = sandbox_->record();
    store_.record_attempt(record, outcome);
    if (outcome.reason != SandboxEnd::boot_failed) return outcome;
    if (const auto stop = requested_stop()) return ended(*stop);
    if (record.attempts == boot_attempts) return outcome;
    sandbox_->change([&](State& state) { state.notices.push_back(*outcome.message + "; trying once more"); });
  }
}

Progression Minder::adopt() {
  auto outcome = watch();
  if (const auto record = sandbox_->record(); record.attempts > 0) store_.record_attempt(record, outcome);
  return outcome;
}

std::optional<Ending> Minder::await_source() {
  const auto arrived = [](const State& state) { return !state.awaits_source || state.stop; };
  while (!sandbox_->wait_until(arrived, {}, tick_interval_)) {
    tick();
    if (unheld_ticks_ * tick_interval_ > config_.time.first_contact) {
      sandbox_->request_stop({SandboxEnd::cancelled, Fault::none, "the source was never uploaded"});
    }
  }
  return requested_stop();
}

Progression Minder::attempt() {
  save([](SandboxRecord& record) {
    ++record.attempts;
    record.progress.state = SandboxState::booting;
  });
  const auto record = sandbox_->record();
  Orders orders{.id = record.id,
                .directory = directory(),
                .config = config_,
                .spec = launch_->spec,
                .secret_values = launch_->secret_values,
                .progress = record.progress};
  try {
    make_directories(orders.directory);
    const auto notify = [this](std::string_view line) {
      sandbox_->change([&](State& state) { state.notices.emplace_back(line); });
    };
    orders.boot = Machines(images_directory_, config_, notify).plan(launch_->image, record.size, orders.directory);
    if (const auto stop = requested_stop()) return ended(*stop);
    save([&](SandboxRecord& latest) { latest.accelerator = orders.boot.machine.accelerator; });
    const auto source = std::string("/") + keeper_file::source;
    if (launch_->spec.source.upload) {
      check(::link((sandbox_->directory() + source).c_str(), (orders.directory + source).c_str()),
            "pass on the source");
    }
    if (keeper_) keeper_->wait();
    keeper_.emplace(start_keeper(std::move(orders)));
  } catch (const Error& error) {
    return ended({SandboxEnd::boot_failed, Fault::platform, error.what()});
  }
  return watch();
}

Progression Minder::watch() {
  try {
    KeeperChannel keeper(directory(), {Operation::watch});
    for (auto ticked_at = steady_now();;) {
      const auto frame = keeper.receive(tick_interval_, stop_passed_on_ ? -1 : sandbox_->stop_signal());
      if (frame && frame->type == FrameType::status) {
        auto progress = decode<KeeperStatus>(frame->payload).progress;
        if (progress.state == SandboxState::ended) return progress;
        take(progress);
      } else if (frame) {
        sandbox_->change([&](State& state) { state.record.activity = decode<Activity>(frame->payload); });
      }
      if (elapsed_since(ticked_at) >= tick_interval_) {
        ticked_at = steady_now();
        tick();
      }
      pass_on_stop();
    }
  } catch (const KeeperGone&) {
    return last_word();
  }
}

// Once the VM is ready there is no retry, and no more need of the source or the secrets.
void Minder::take(const Progression& progress) {
  if (progress.state == SandboxState::running && std::exchange(launch_, std::nullopt)) {
    remove_tree(sandbox_->directory() + "/" + keeper_file::source);
  }
  save([&](SandboxRecord& record) { record.progress = progress; });
}

// Counts ticks rather than time, so that a supervisor which was itself stopped does not blame the client.
void Minder::tick() {
  const auto [attached, held] = sandbox_->look([this](const State& state) {
    const bool was_held = std::exchange(holds_seen_, state.holds_begun) != state.holds_begun;
    return std::pair(state.record.attached, was_held || state.holds_begun > state.holds_ended);
  });
  unheld_ticks_ = held ? 0 : unheld_ticks_ + 1;
  if (attached && unheld_ticks_ * tick_interval_ > config_.time.lease / 2) {
    sandbox_->request_stop({SandboxEnd::cancelled, Fault::none, "the client that started it has gone"});
  }
}

void Minder::pass_on_stop() {
  const auto stop = requested_stop();
  if (!stop || std::exchange(stop_passed_on_, true)) return;
  try {
    KeeperChannel keeper(directory(), {.operation = Operation::stop, .reason = stop->reason, .message = stop->message});
    killed_keeper_ = !keeper.receive(keeper_patience);
    if (killed_keeper_) kill_keeper(directory());
  } catch (const KeeperGone&) {  // NOLINT(bugprone-empty-catch): it has ended by itself, as the watch is about to say.
  }
}

Progression Minder::last_word() {
  const auto status = read_keeper_status(directory());
  auto progress = status ? status->progress : sandbox_->record().progress;
  if (progress.state == SandboxState::ended) return progress;
  const auto now = wall_now();
  Ending ending{SandboxEnd::vm_lost, Fault::platform, "its keeper died, and the VM with it"};
  if (killed_keeper_) {
    ending = *requested_stop();
  } else if (!launch_ && !status) {
    ending = {SandboxEnd::host_fault, Fault::platform,
              "the supervisor stopped before the VM had started; run it again"};
  } else if (!progress.ready_at) {
    ending.reason = SandboxEnd::boot_failed;
  } else if (now + 100ms >= progress.deadline_at) {
    ending = {SandboxEnd::time_limit, Fault::platform,
              "its keeper fell silent, and the VM was gone by the hard deadline"};
  }
  if (progress.bundle) progress.bundle->fall_short(ending.message);
  progress.end(ending, std::min(now, progress.deadline_at.value_or(now)));
  return progress;
}

Progression Minder::ended(const Ending& ending) const {
  auto progress = sandbox_->record().progress;
  progress.end(ending, wall_now());
  return progress;
}

void Minder::finish(const Progression& outcome) {
  ::unlink((sandbox_->directory() + "/" + keeper_file::source).c_str());
  for (std::uint32_t attempt = 1; attempt <= sandbox_->record().attempts; ++attempt) {
    for (const char* name : {keeper_file::socket, keeper_file::lock, keeper_file::source}) {
      ::unlink((sandbox_->attempt_directory(attempt) + "/" + name).c_str());
    }
  }
  save([&](SandboxRecord& record) {
    record.progress = outcome;
    record.activity = {};
  });
  if (keeper_) keeper_->wait();
}

// Stored before anyone is told. A store that fails, on a full disk say, must not end a healthy sandbox: the keeper's
// status file lets the next supervisor catch up.
void Minder::save(const std::function<void(SandboxRecord&)>& change) {
  auto record = sandbox_->record();
  change(record);
  try {
    store_.update(record);
  } catch (const Error& error) {
    std::fprintf(stderr, "sandglass: %s: %s\n", record.id.c_str(), error.what());
  }
  sandbox_->change([&](State& state) { state.record = std::move(record); });
}

std::optional<Ending> Minder::requested_stop() const {
  return sandbox_->look([](const State& state) { return state.stop; });
}

std::string Minder::directory() const {
  return sandbox_->attempt_directory(sandbox_->look([](const State& state) { return state.record.attempts; }));
}

}  // namespace sandglass
