#include "supervisor/service/live_sandbox.hpp"

#include <sys/eventfd.h>

namespace sandglass {

LiveSandbox::Hold::Hold(std::shared_ptr<LiveSandbox> sandbox) : sandbox_(std::move(sandbox)) {
  const std::scoped_lock lock(sandbox_->mutex_);
  ++sandbox_->state_.holds_begun;
}

LiveSandbox::Hold::~Hold() {
  const std::scoped_lock lock(sandbox_->mutex_);
  ++sandbox_->state_.holds_ended;
}

LiveSandbox::Use::Use(LiveSandbox& sandbox) : sandbox_(sandbox) {
  const std::scoped_lock lock(sandbox_.mutex_);
  ++sandbox_.state_.calls_begun;
}

LiveSandbox::Use::~Use() {
  const std::scoped_lock lock(sandbox_.mutex_);
  ++sandbox_.state_.calls_ended;
}

LiveSandbox::LiveSandbox(SandboxRecord record, std::string directory, std::function<void()> on_resume)
    : directory_(std::move(directory)),
      stop_signal_(check(::eventfd(0, EFD_CLOEXEC), "make an event")),
      on_resume_(std::move(on_resume)),
      state_{std::move(record)} {}

void LiveSandbox::change(const std::function<void(State&)>& change) {
  const std::scoped_lock lock(mutex_);
  change(state_);
  ++state_.changes;
  changed_.notify_all();
}

bool LiveSandbox::wait_until(const std::function<bool(const State&)>& holds, Caller caller,
                             std::optional<Duration> patience) const {
  const auto start = steady_now();
  std::unique_lock lock(mutex_);
  // A change wakes it at once. The interval is only for noticing that the caller has gone.
  while (!changed_.wait_for(lock, std::min<Duration>(patience.value_or(1h), 250ms), [&] { return holds(state_); })) {
    caller.expect_present();
    if (patience && elapsed_since(start) >= *patience) return false;
  }
  return true;
}

void LiveSandbox::wait_for(SandboxState wanted, Caller caller) const {
  wait_until([&](const State& state) { return state.record.progress.state >= wanted; }, caller);
}

void LiveSandbox::request_stop(const Ending& ending) {
  change([&](State& state) { state.stop = state.stop.value_or(ending); });
  ::eventfd_write(stop_signal_.get(), 1);
}

std::string LiveSandbox::running_directory(Caller caller, const ResumeRequest& resume) {
  const auto is_settled = [](const State& state) {
    return state.record.ended() ||
           (!state.pausing && !state.resume && state.record.progress.state >= SandboxState::running);
  };
  for (bool asked = false;;) {
    wait_until(is_settled, caller);
    std::unique_lock lock(mutex_);
    if (!is_settled(state_)) continue;
    if (state_.record.ended()) throw sandbox_ended(state_.record.progress);
    if (!state_.record.paused()) return attempt_directory(state_.record.attempts);
    if (std::exchange(asked, true) && state_.resume_failure)
      throw Error(Code::unavailable, "the sandbox stays paused: " + *state_.resume_failure);
    state_.resume = resume;
    state_.resume_failure.reset();
    lock.unlock();
    on_resume_();
  }
}

Error LiveSandbox::explain_absence(Caller caller) const {
  wait_until([](const State& state) { return state.record.progress.state > SandboxState::running; }, caller, 5s);
  if (record().progress.paused_at && !record().ended())
    return {Code::conflict, "the sandbox was paused meanwhile; try again"};
  return sandbox_ended(record().progress);
}

}  // namespace sandglass
