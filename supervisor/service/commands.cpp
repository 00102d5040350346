#include "supervisor/service/commands.hpp"

#include "common/base/text.hpp"
#include "supervisor/log/reader.hpp"
#include "supervisor/policy/accounts.hpp"
#include "supervisor/policy/time.hpp"

namespace sandglass {
namespace {

struct NoMoreWanted : std::exception {};

CommandRecord stored_receipt(const LiveSandbox& sandbox, const std::string& name) {
  const auto record = sandbox.record();
  auto receipt = LogReader(sandbox.attempt_directory(record.attempts) + "/" + keeper_file::log, {name}).find_command();
  if (!receipt) throw no_such_command(name);
  if (!record.ended()) return *receipt;
  const auto& progress = record.progress;
  settle(*receipt, {progress.reason.value(), progress.fault.value(), progress.message.value()},
         progress.ended_at.value());
  return *receipt;
}

}  // namespace

SandboxCall::SandboxCall(std::shared_ptr<LiveSandbox> sandbox, const KeeperRequest& request, Caller caller)
    : sandbox_(std::move(sandbox)), caller_(caller) {
  try {
    channel_.emplace(sandbox_->running_directory(caller), request, caller);
  } catch (const KeeperGone&) {
    throw sandbox_->explain_absence(caller);
  }
}

Frame SandboxCall::receive() {
  for (;;) {
    if (const auto frame = receive(std::nullopt)) return *frame;
  }
}

std::optional<Frame> SandboxCall::receive(std::optional<Duration> patience) {
  try {
    return channel_->receive(patience);
  } catch (const KeeperGone&) {
    throw sandbox_->explain_absence(caller_);
  }
}

void SandboxCall::send_input(const ByteSource& source) {
  try {
    source([this](std::string_view bytes) {
      for (std::size_t sent = 0; sent < bytes.size(); sent += max_data_payload) {
        if (!channel_->send(FrameType::data, bytes.substr(sent, max_data_payload))) throw NoMoreWanted();
      }
    });
  } catch (const NoMoreWanted&) {  // NOLINT(bugprone-empty-catch): the keeper's answer says why.
  }
}

SandboxCall::Collected SandboxCall::collect(std::size_t limit) {
  Collected collected;
  auto frame = receive();
  for (; frame.type != FrameType::result; frame = receive()) {
    auto& text = frame.type == FrameType::data ? collected.out : collected.errors;
    text += frame.payload.substr(0, limit - text.size());
  }
  collected.record = decode<CommandRecord>(frame.payload);
  return collected;
}

KeeperRequest plan_command(ExecRequest request, const Policy& policy, const TimeRules& rules) {
  auto& command = request.command;
  check_command(command);
  check_user_allowed(command.user, policy, "/user");
  if (request.name) check_identifier(*request.name, "/name");
  if (request.request_id) check_identifier(*request.request_id, "/request_id");
  const auto usual = request.default_timeout.value_or(rules.exec);
  const bool open_ended = request.detach || command.terminal;
  command.timeout = exec_limit_for(command.timeout, open_ended ? std::nullopt : std::optional(usual), policy);
  return {.operation = Operation::start,
          .name = request.name.value_or(request.request_id.value_or("exec-" + random_id(10))),
          .command = std::move(command),
          .request_id = request.request_id,
          .job = request.detach,
          .offset = request.offset};
}

CommandRecord command_receipt(const std::shared_ptr<LiveSandbox>& sandbox, const std::string& name, bool wait,
                              Caller caller) {
  if (sandbox->record().paused()) {
    if (auto receipt = stored_receipt(*sandbox, name); receipt.result || !wait) return receipt;
  }
  try {
    return SandboxCall(sandbox, {.operation = Operation::receipt, .name = name, .wait = wait}, caller)
        .result<CommandRecord>();
  } catch (const Error& error) {
    if (error.code() != Code::sandbox_ended || !sandbox->record().ended()) throw;
    return stored_receipt(*sandbox, name);
  }
}

ToolCall::ToolCall(std::shared_ptr<LiveSandbox> sandbox, const ToolRequest& request, const std::string& user,
                   Caller caller, const ByteSource& input)
    : call_(std::move(sandbox), {.operation = Operation::start, .command = tool_command(request, user)}, caller) {
  if (input) {
    call_.send_input(input);
    call_.send(FrameType::end);
  }
  advance();
}

void ToolCall::advance() {
  constexpr std::size_t longest_errors = 65536;
  auto frame = call_.receive();
  for (; frame.type != FrameType::data && frame.type != FrameType::result; frame = call_.receive()) {
    errors_ += frame.payload.substr(0, longest_errors - errors_.size());
  }
  output_ = frame.payload;
  if (frame.type == FrameType::data) return;
  output_.reset();
  const auto result = decode<CommandRecord>(frame.payload).result.value();
  if (!result.succeeded()) throw tool_error(result, errors_);
}

void ToolCall::read(const ByteSink& sink) {
  for (; output_; advance()) sink(*output_);
}

}  // namespace sandglass
