#include <csignal>
#include <cstring>

#include "supervisor/api/call.hpp"
#include "supervisor/api/command_reply.hpp"
#include "supervisor/api/routes.hpp"
#include "supervisor/service/command_input.hpp"
#include "supervisor/service/observations.hpp"
#include "supervisor/spec/captured.hpp"

namespace sandglass {
namespace {

void reply_buffered(const Call& call, SandboxCall& command) {
  CapturedCommand reply;
  auto frame = command.receive();
  for (; frame.carries_data(); frame = command.receive()) reply.add(frame);
  reply.record = decode<CommandRecord>(frame.payload);
  const auto& error = reply.record.result.value().error;
  if (error && code_named(error->code) == Code::secret_in_binary_output) throw error->to_error();
  call.reply(reply);
}

void relay_frames(SandboxCall& command, const ByteSink& sink) {
  sink(frame_bytes(FrameType::open));
  for (;;) {
    Frame frame{};
    try {
      frame = command.receive();
    } catch (const Error& error) {
      sink(frame_bytes(FrameType::failure, encode(Failure::of(error), Encoding::json)));
      return;
    }
    if (frame.type == FrameType::result) {
      sink(frame_bytes(FrameType::result, encode(decode<CommandRecord>(frame.payload), Encoding::json)));
      return;
    }
    sink({frame.payload.data() - frame_header_size, frame.payload.size() + frame_header_size});  // As it was received.
  }
}

void reply_with_record(const Call& call, const KeeperRequest& request) {
  call.reply(SandboxCall(call.sandbox(), request, call.caller()).result<CommandRecord>());
}

std::string name_in(const Call& call) { return call.exchange.parameter("name"); }

void start(const Call& call) {
  const auto request = plan_command(call.body<ExecRequest>(4_MiB), call.policy(), call.sandboxes.config()->time);
  request.job ? reply_with_record(call, request) : reply_with_output(call, request);
}

void receipt(const Call& call) {
  call.reply(command_receipt(call.sandbox(), name_in(call), call.flag("wait"), call.caller()));
}

void output(const Call& call) {
  reply_with_output(
      call, {.operation = Operation::attach, .name = name_in(call), .offset = call.query<std::uint64_t>("offset")});
}

void input(const Call& call) {
  const CommandInput given{name_in(call), call.body_source(), call.flag("eof"), call.query<std::uint64_t>("offset")};
  call.reply(feed_command(call.sandbox(), given, call.caller()));
}

void list_commands(const Call& call) {
  std::vector<CommandRecord> records;
  for (const auto& each : running_commands(call.sandbox(), call.caller())) records.push_back(each.record);
  call.reply(records);
}

void control(const Call& call, const Control& what) {
  reply_with_record(call, {.operation = Operation::control, .name = name_in(call), .control = what});
}

int signal_named(const std::string& text) {
  const auto name = lower_case(text);
  for (int number = 1; number < NSIG; ++number) {
    const char* known = ::sigabbrev_np(number);
    if (name == std::to_string(number)) return number;
    if (known != nullptr && (name == lower_case(known) || name == "sig" + lower_case(known))) return number;
  }
  throw Error(Code::invalid_argument, in_quotes(text) + " is not a signal; name one such as TERM", "/signal");
}

void signal(const Call& call) { control(call, {.signal = signal_named(call.body<SignalRequest>().signal)}); }

void resize(const Call& call) { control(call, {.resize = call.body<TerminalSize>()}); }

void cancel(const Call& call) { control(call, {.cancel = true}); }

}  // namespace

void reply_with_output(const Call& call, const KeeperRequest& request) {
  auto command = std::make_shared<SandboxCall>(call.sandbox(), request, call.caller());
  command->receive();  // It has been accepted.
  call.exchange.set_header("Sandglass-Command", request.name);
  if (call.accepts(frames_type)) {
    call.exchange.reply_stream(frames_type, [command](const ByteSink& sink) { relay_frames(*command, sink); });
  } else {
    reply_buffered(call, *command);
  }
}

std::vector<Endpoint> command_endpoints() {
  return {
      {"POST", "/v1/sandboxes/{id}/commands", start},
      {"GET", "/v1/sandboxes/{id}/commands", list_commands},
      {"GET", "/v1/sandboxes/{id}/commands/{name}", receipt, {"wait"}},
      {"DELETE", "/v1/sandboxes/{id}/commands/{name}", cancel},
      {"GET", "/v1/sandboxes/{id}/commands/{name}/output", output, {"offset"}},
      {"POST", "/v1/sandboxes/{id}/commands/{name}/stdin", input, {"offset", "eof"}},
      {"POST", "/v1/sandboxes/{id}/commands/{name}/signal", signal},
      {"POST", "/v1/sandboxes/{id}/commands/{name}/resize", resize},
  };
}

}  // namespace sandglass
