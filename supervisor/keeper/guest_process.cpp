#include "supervisor/keeper/guest_process.hpp"

#include <utility>

namespace sandglass {
namespace {

// Longer than the agent itself waits for killed processes.
constexpr auto stop_patience = 20s;

}  // namespace

std::shared_ptr<GuestProcess> GuestProcess::start(Guest& guest, CommandSpec spec, Handlers handlers) {
  auto process = std::make_shared<GuestProcess>(guest.loop(), std::move(handlers));
  process->limit_time(spec.timeout);
  guest.link().open(process, encode(Opening{std::move(spec)}));
  return process;
}

std::shared_ptr<GuestProcess> GuestProcess::take_over(Guest& guest, const std::optional<SavedProcess>& saved,
                                                      bool reported, Handlers handlers) {
  auto process = std::make_shared<GuestProcess>(guest.loop(), std::move(handlers));
  process->reported_ = reported;
  if (!saved) return process;
  guest.link().take_over(process, saved->stream);
  if (!saved->input.empty()) process->input_.append(saved->input);
  process->input_ends_ = saved->input_ends;
  process->limit_time(saved->time_left);
  return process;
}

std::optional<SavedProcess> GuestProcess::saved() const {
  const auto stream = saved_number();
  if (!stream) return std::nullopt;
  const auto left = due_at_ && !reported_ ? std::optional(std::max(-elapsed_since(*due_at_), 0ms)) : std::nullopt;
  return SavedProcess{*stream, std::string(input_.view()), input_ends_, left};
}

void GuestProcess::limit_time(std::optional<Duration> limit) {
  if (!limit) return;
  due_at_ = steady_now() + *limit;
  timer_.start(*limit, [this] { expect_stop(CommandEnd::timeout); });
}

void GuestProcess::write(std::string_view input) {
  if (reported_) return;
  if (!input.empty()) input_.append(input);
  on_room();
}

void GuestProcess::finish_input() {
  input_ends_ = true;
  on_room();
}

void GuestProcess::on_room() {
  const bool was_queued = input_is_queued();
  while (const auto size = input_.empty() ? 0 : std::min(room(), input_.size())) {
    send_data(FrameType::data, input_.view().substr(0, size));
    input_.consume(size);
  }
  if (input_is_queued()) return;
  if (std::exchange(input_ends_, false)) send(FrameType::end);
  if (was_queued) tell(handlers_.on_input_sent);
}

void GuestProcess::control(const Control& control) {
  control.cancel ? stop(CommandEnd::cancelled) : send(FrameType::control, encode(control));
}

void GuestProcess::stop(CommandEnd reason) {
  if (reported_ || stopped_for_) return;
  send(FrameType::control, encode(Control{.cancel = true}));
  expect_stop(reason);
}

void GuestProcess::expect_stop(CommandEnd reason) {
  stopped_for_ = reason;
  timer_.start(stop_patience, [this, reason] {
    const Error error(Code::unavailable, "the guest did not report its end, and its last output may be missing");
    close();
    report({.reason = reason, .error = Failure::of(error)});
    tell(handlers_.on_closed);
  });
  tell(handlers_.on_stopping);
}

void GuestProcess::abandon() {
  abandoned_ = true;
  timer_.cancel();
  close();
}

void GuestProcess::on_frame(const Frame& frame) {
  if (frame.carries_data()) {
    handlers_.on_output ? handlers_.on_output(frame) : consumed(frame.payload.size());
  } else if (frame.type == FrameType::started && !reported_ && !std::exchange(started_, true)) {
    if (!frame.payload.empty()) pid_ = decode<Started>(frame.payload).pid;
    tell(handlers_.on_started);
  } else if (frame.type == FrameType::end) {
    tell(handlers_.on_stdout_end);
  } else if (frame.type == FrameType::result && !reported_) {
    auto result = decode<CommandResult>(frame.payload);
    if (result.reason == CommandEnd::exited && !result.exit_code) violation("an exit without a code");
    if (result.reason == CommandEnd::cancelled) result.reason = stopped_for_.value_or(result.reason);
    report(result);
  } else {
    violation("a command's frames are out of order");
  }
}

void GuestProcess::on_close() {
  if (!reported_) report({.reason = CommandEnd::lost});
  tell(handlers_.on_closed);
}

void GuestProcess::report(const CommandResult& result) {
  reported_ = true;
  timer_.cancel();
  input_ = {};
  if (!abandoned_) handlers_.on_result(result);
}

void GuestProcess::tell(const Callback& handler) const {
  if (handler && !abandoned_) handler();
}

}  // namespace sandglass
