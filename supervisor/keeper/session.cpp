#include "supervisor/keeper/session.hpp"

#include <fmt/core.h>

#include <utility>

namespace sandglass {

Session::Session(Loop& loop, Fd socket, Sandbox& sandbox, std::function<void(Session&)> on_finished)
    : sandbox_(sandbox),
      on_finished_(std::move(on_finished)),
      connection_(loop, std::move(socket), max_payload,
                  {.on_frame = [this](const Frame& frame) { on_frame(frame); },
                   .on_drained = [this] { sending_.schedule(); },
                   .on_end = [this](const std::exception* /*cause*/) { finish(); }}),
      sending_(loop, [this] { send_what_is_due(); }) {}

Session::~Session() {
  if (!command_) return;
  command_->forget(*this);
  if (output_offset_) command_->remove_reader();
}

void Session::on_status() {
  status_due_ = operation_ == Operation::watch;
  if (status_due_) sending_.schedule();
}

void Session::on_activity() {
  activity_due_ = operation_ == Operation::watch;
  if (activity_due_) sending_.schedule();
}

void Session::on_ended() {
  sandbox_ended_ = true;
  sending_.schedule();
}

void Session::on_frame(const Frame& frame) {
  if (answered_) return;
  try {
    operation_ ? take_input(frame) : begin(decode<KeeperRequest>(frame.payload));
  } catch (const std::exception& error) {
    answer(FrameType::failure, encode(Failure::of(error)));
  }
  sending_.schedule();
}

void Session::begin(KeeperRequest request) {
  operation_ = request.operation;
  auto& commands = sandbox_.commands();
  if (operation_ != Operation::watch && operation_ != Operation::stop && operation_ != Operation::wind_down)
    expect_no_pause();
  switch (request.operation) {
    case Operation::watch:
      status_due_ = activity_due_ = true;
      return;
    case Operation::start:
      if (request.command.value().tool && !request.command->tunnel) input_offset_ = 0;
      awaits_start_ = request.job;
      owes_start_ = request.command->confirm_start;
      follow(commands.start(request));
      if (!awaits_start_) read_output_from(request.offset.value_or(0));
      return;
    case Operation::attach:
      follow(commands.find(request.name));
      read_output_from(request.offset.value_or(0));
      return;
    case Operation::input:
      follow(commands.find(request.name));
      if (!command_->takes_input()) throw Error(Code::conflict, "the command was started without standard input");
      input_offset_ = request.offset.value_or(command_->input_size());
      return;
    case Operation::control:
      follow(commands.find(request.name));
      command_->process().control(request.control.value());
      return;
    case Operation::receipt:
      follow(commands.find(request.name));
      awaits_end_ = request.wait;
      return;
    case Operation::list_commands:
      answer(FrameType::result, encode(commands.running()));
      return;
    case Operation::save:
      save(request.save.value());
      return;
    case Operation::stop:
      sandbox_.end({request.reason.value(), Fault::none, request.message.value()});
      break;
    case Operation::wind_down:
      sandbox_.wind_down({request.reason.value(), Fault::limit, request.message.value()});
      break;
    case Operation::set_network:
      sandbox_.set_network(request.network.value());
      break;
    case Operation::extend:
      if (request.time_left)
        request.extension = wall_now() + *request.time_left - sandbox_.status().progress.ends_at.value();
      sandbox_.extend(request.extension.value(), request.longest_run);
      break;
    case Operation::add_secrets:
      sandbox_.add_secrets(request.secrets.value());
      break;
  }
  answer(FrameType::result, encode(sandbox_.status()));
}

void Session::save(const SaveOrder& order) {
  self_ = std::make_shared<Session*>(this);
  sandbox_.save(order, [self = std::weak_ptr(self_)](const std::optional<std::string>& failure) {
    const auto alive = self.lock();
    if (!alive) return;
    auto& session = **alive;
    failure ? session.answer(FrameType::failure,
                             encode(Failure::of(Error(Code::unavailable, "the sandbox was not saved: " + *failure))))
            : session.answer(FrameType::result, encode(session.sandbox_.status()));
  });
}

void Session::expect_no_pause() const {
  if (sandbox_.is_pausing()) throw Error(Code::conflict, "the sandbox is being paused; try again");
}

void Session::follow(std::shared_ptr<Command> command) {
  command_ = std::move(command);
  command_->observe(*this);
}

void Session::read_output_from(std::uint64_t offset) {
  if (offset > command_->output().end()) {
    throw Error(Code::invalid_argument,
                fmt::format("offset {} is past the {} bytes of output so far", offset, command_->output().end()));
  }
  expect_held(offset);
  command_->add_reader();
  output_offset_ = offset;
  awaits_end_ = true;
  connection_.send({FrameType::open});
}

void Session::expect_held(std::uint64_t offset) const {
  const auto oldest = command_->output().begin();
  if (offset >= oldest) return;
  throw Error(
      Code::offset_expired,
      fmt::format("offset {} has expired; output is held from offset {}, and the log has the rest", offset, oldest));
}

void Session::take_input(const Frame& frame) {
  if (!input_offset_) violation("this operation takes no input");
  expect_no_pause();
  if (frame.type == FrameType::data) {
    command_->write_input(*input_offset_, frame.payload);
    *input_offset_ += frame.payload.size();
    if (command_->process().input_is_queued()) connection_.pause_reading();
  }
  if (frame.type == FrameType::end) command_->process().finish_input();
  if (frame.type == FrameType::close) input_offset_.reset();
}

void Session::send_what_is_due() {
  if (command_ && !command_->process().input_is_queued()) connection_.resume_reading();
  if (connection_.backlog() > 0) return;
  try {
    if (operation_ == Operation::watch) send_news();
    if (command_ && !answered_) send_about_command();
  } catch (const Error& error) {
    answer(FrameType::failure, encode(Failure::of(error)));
  }
  const bool said_all = answered_ || (sandbox_ended_ && operation_ == Operation::watch);
  if (said_all && connection_.backlog() == 0) finish();
}

void Session::send_news() {
  if (std::exchange(status_due_, false)) connection_.send({FrameType::status, 0, encode(sandbox_.status())});
  if (std::exchange(activity_due_, false)) connection_.send({FrameType::heartbeat, 0, encode(sandbox_.activity())});
}

void Session::send_about_command() {
  if (owes_start_ && !command_->has_started() && !command_->has_ended()) return;
  if (std::exchange(owes_start_, false) && command_->has_started()) {
    connection_.send({FrameType::started, 0, encode(command_->record())});
  }
  const auto& output = command_->output();
  if (output_offset_) {
    expect_held(*output_offset_);
    while (*output_offset_ < output.end() && connection_.backlog() < max_data_payload) {
      output_offset_ = output.read(*output_offset_, [this](const Frame& frame) { connection_.send(frame); });
    }
    command_->delivered_up_to(*output_offset_);
    if (*output_offset_ < output.end()) return;
    if (command_->stdout_has_ended() && !std::exchange(told_stdout_end_, true)) connection_.send({FrameType::end});
  }
  const bool waits = awaits_end_ || input_offset_ || (awaits_start_ && !command_->has_started());
  if (command_->is_suspended())
    throw Error(Code::conflict,
                "the sandbox was paused; the command goes on when it resumes, and `wait` gives its end");
  if (command_->has_ended() || !waits) answer(FrameType::result, encode(command_->record()));
}

void Session::answer(FrameType type, const std::string& payload) {
  answered_ = true;
  connection_.send({type, 0, payload});
}

void Session::finish() {
  connection_.abandon();
  if (!std::exchange(finished_, true)) on_finished_(*this);
}

}  // namespace sandglass
