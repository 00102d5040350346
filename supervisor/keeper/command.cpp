#include "supervisor/keeper/command.hpp"

#include <fmt/core.h>

#include <utility>

namespace sandglass {
namespace {

// More than can be on its way to a client when the connection breaks.
constexpr std::size_t kept_for_retry = 4UL << 20U;
// A command that is being stopped may run this far ahead of its reader, so that its result is not stuck behind output.
constexpr std::uint64_t stopping_allowance = 4UL << 20U;
// Long enough for a client to get past a restart of the supervisor.
constexpr auto reader_grace = 10s;

}  // namespace

Command::Command(const Surroundings& surroundings, std::uint32_t number, CommandRecord record, CommandSpec spec,
                 Callback on_end)
    : Command(surroundings,
              {.number = number,
               .takes_input = spec.input,
               .hangs_up = (spec.terminal && !spec.confirm_start) || spec.tunnel},
              std::move(record), std::move(on_end)) {
  record_.state = CommandState::running;
  record_.started_at = wall_now();
  if (number_ != 0) surroundings_.log.add(number_, LogKind::start, encode(record_));
  process_ = GuestProcess::start(surroundings.guest, std::move(spec), process_handlers());
}

Command::Command(const Surroundings& surroundings, const SavedCommand& saved, Callback on_end)
    : Command(surroundings, saved, saved.record, std::move(on_end)) {
  started_ = true;
  if (!saved.process && !has_ended()) {
    record_.state = CommandState::ended;
    record_.ended_at = wall_now();
    record_.result = {.error = Failure::of(Error(Code::unavailable, "the sandbox came back without its memory"))};
    surroundings_.log.add(number_, LogKind::end, encode(record_));
  }
  process_ = GuestProcess::take_over(surroundings.guest, saved.process, has_ended(), process_handlers());
}

Command::Command(const Surroundings& surroundings, const SavedCommand& traits, CommandRecord record, Callback on_end)
    : surroundings_(surroundings),
      number_(traits.number),
      record_(std::move(record)),
      on_end_(std::move(on_end)),
      takes_input_(traits.takes_input),
      hangs_up_(traits.hangs_up),
      denials_before_(surroundings.egress.denial_count()),
      stdout_masker_(surroundings.redactor),
      stderr_masker_(surroundings.redactor),
      output_(record_.output_size),
      awaiting_reader_(surroundings.guest.loop()),
      kept_for_retry_(number_ == 0 ? 0 : kept_for_retry),
      delivered_(output_.end()),
      credited_(output_.end()),
      input_size_(traits.input_size) {}

GuestProcess::Handlers Command::process_handlers() {
  return {.on_result = [this](const CommandResult& result) { on_result(result); },
          .on_output = [this](const Frame& frame) { on_output(frame); },
          .on_started =
              [this] {
                started_ = true;
                record_.pid = process_->pid();
                notify();
              },
          .on_stdout_end =
              [this] {
                stdout_ended_ = true;
                notify();
              },
          .on_input_sent = [this] { notify(); },
          .on_stopping =
              [this] {
                stopping_ = true;
                grant_credit();
              },
          .on_closed = [this] { flush_log(); }};
}

SavedCommand Command::saved() const {
  return {number_, record_, process_->saved(), takes_input_, hangs_up_, input_size_};
}

void Command::suspend() {
  if (!process_->is_open()) return;
  suspended_ = !has_ended();
  process_->abandon();
  flush_log();
  notify();
}

Command::~Command() { process_->abandon(); }

void Command::add_reader() {
  ++readers_;
  awaiting_reader_.cancel();
}

void Command::remove_reader() {
  if (--readers_ > 0 || has_ended()) return;
  awaiting_reader_.start(reader_grace, [this] {
    if (hangs_up_) process_->stop(CommandEnd::cancelled);
    grant_credit();
  });
}

void Command::delivered_up_to(std::uint64_t offset) {
  delivered_ = std::max(delivered_, offset);
  grant_credit();
}

void Command::drop_delivered_output() {
  kept_for_retry_ = 0;
  grant_credit();
}

void Command::grant_credit() {
  if (readers_ == 0 && !awaiting_reader_.pending()) delivered_ = output_.end();
  const auto allowed = std::min(output_.end(), delivered_ + (stopping_ ? stopping_allowance : 0));
  if (allowed > credited_) process_->consumed(allowed - std::exchange(credited_, allowed));
  output_.trim(delivered_, kept_for_retry_ + (output_.end() - delivered_));
}

void Command::write_input(std::uint64_t offset, std::string_view bytes) {
  if (offset > input_size_) {
    throw Error(Code::conflict,
                fmt::format("input at offset {} leaves a gap; {} bytes have come", offset, input_size_));
  }
  bytes.remove_prefix(std::min(input_size_ - offset, bytes.size()));
  input_size_ += bytes.size();
  process_->write(bytes);
}

void Command::on_output(const Frame& frame) {
  if (has_ended()) {
    process_->consumed(frame.payload.size());
  } else {
    output_.append(frame);
    record_.output_size = output_.end();
    notify();
    grant_credit();
  }
  if (number_ == 0) return;
  const bool is_stdout = frame.type == FrameType::data;
  auto& masker = is_stdout ? stdout_masker_ : stderr_masker_;
  surroundings_.log.add(number_, is_stdout ? LogKind::out : LogKind::err, masker.feed(frame.payload));
}

void Command::on_result(const CommandResult& result) {
  if (result.reason == CommandEnd::lost && surroundings_.ending) {
    settle(record_, *surroundings_.ending, wall_now());
  } else {
    record_.state = CommandState::ended;
    record_.ended_at = wall_now();
    record_.result = surroundings_.redactor(result);
    if (!result.succeeded()) record_.denied = surroundings_.egress.denials_since(denials_before_);
  }
  // What it left running writes only to the log, and must not wait for a reader.
  process_->consumed(output_.end() - std::exchange(credited_, output_.end()));
  awaiting_reader_.cancel();
  notify();
  if (!result.output_open) flush_log();
  if (number_ != 0) surroundings_.log.add(number_, LogKind::end, encode(record_));
  on_end_();
}

// Not before the output has closed: a background process might yet complete a secret.
void Command::flush_log() {
  if (number_ == 0) return;
  surroundings_.log.add(number_, LogKind::out, stdout_masker_.finish());
  surroundings_.log.add(number_, LogKind::err, stderr_masker_.finish());
  surroundings_.log.close_command(number_);
}

void Command::notify() {
  for (auto* observer : observers_) observer->on_command_change();
}

}  // namespace sandglass
