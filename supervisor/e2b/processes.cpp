#include <fmt/core.h>

#include <csignal>
#include <cstring>

#include "supervisor/e2b/access.hpp"
#include "supervisor/e2b/routes.hpp"
#include "supervisor/e2b/rpc.hpp"
#include "supervisor/service/command_input.hpp"
#include "supervisor/service/observations.hpp"
#include "supervisor/spec/captured.hpp"

namespace sandglass::e2b {
namespace {

struct Program {
  std::string path;
  std::vector<std::string> arguments;
  StringMap env;
  std::optional<std::string> cwd;

  void fields(auto& field) {
    field.required("cmd", path);
    field("args", arguments);
    field("envs", env);
    field("cwd", cwd);
  }
};

struct Window {
  TerminalSize size;

  void fields(auto& field) {
    field("rows", size.rows);
    field("cols", size.columns);
  }
};

struct Terminal {
  Window window;

  void fields(auto& field) { field("size", window); }
};

// Without the pid, this is the memo that the keeper holds, so that it outlives a supervisor.
struct ProcessInfo {
  Program program;
  std::optional<std::string> tag;
  bool has_terminal = false;
  std::optional<std::uint32_t> pid;

  void fields(auto& field) {
    field("config", program);
    field("tag", tag);
    field("terminal", has_terminal);
    field("pid", pid);
  }
};

struct StartRequest {
  Program program;
  std::optional<Terminal> terminal;
  std::optional<std::string> tag;
  bool input = true;

  void fields(auto& field) {
    field.required("process", program);
    field("pty", terminal);
    field("tag", tag);
    field("stdin", input);
  }
};

struct Selector {
  std::optional<std::uint32_t> pid;
  std::optional<std::string> tag;

  void fields(auto& field) {
    field("pid", pid);
    field("tag", tag);
  }
};

// Every request about a process that runs. Each method reads its own part.
struct ProcessRequest {
  Selector process;
  StringMap input;
  std::string signal;
  std::optional<Terminal> terminal;

  void fields(auto& field) {
    field.required("process", process);
    field("input", input);
    field("signal", signal);
    field("pty", terminal);
  }
};

struct End {
  CommandRecord record;

  void fields(auto& field) {
    const auto& result = record.result.value();
    const auto status = result.signal ? "signal: " + lower_case(::strsignal(*result.signal))
                                      : fmt::format("exit status {}", result.exit_code.value_or(0));
    field("exitCode", result.exit_code ? int{*result.exit_code} : -1);
    field("exited", result.exit_code.has_value());
    field("status", status);
    const bool needs_explaining = record.denied || result.out_of_memory || result.disk_full;
    if (!result.succeeded()) field("error", needs_explaining ? status + " (it " + describe(record) + ")" : status);
    field("reason", result.reason);
  }
};

template <typename T>
std::string event(const char* kind, const T& value) {
  return message("event", Named<T>{kind, value});
}

// Base64 needs no escaping, so the output is spared the JSON writer.
std::string data_event(const char* stream, std::string_view bytes) {
  return envelope(fmt::format(R"({{"event":{{"data":{{"{}":"{}"}}}}}})", stream, to_base64(bytes)));
}

// An ending that was not the program's own doing is an error to the SDK.
void expect_own_ending(const CommandRecord& record) {
  const auto& result = record.result.value();
  const auto message = "the command " + describe(record);
  if (result.reason == CommandEnd::timeout) throw Error(Code::request_timeout, message);
  if (result.error && result.reason == CommandEnd::not_started) {
    const auto error = result.error->to_error();
    throw Error(error.code() == Code::not_found ? Code::invalid_argument : error.code(), error.what());
  }
  if (result.error && code_named(result.error->code) == Code::secret_in_binary_output) throw result.error->to_error();
  if (result.reason == CommandEnd::cancelled || result.reason == CommandEnd::lost)
    throw Error(Code::sandbox_ended, message);
}

void reply_with_events(const Call& call, const std::shared_ptr<SandboxCall>& command, std::uint32_t pid,
                       bool terminal) {
  reply_with_stream(call, [command, pid, terminal, interval = keepalive_interval(call)](const ByteSink& sink) {
    sink(event("start", Named<std::uint32_t>{"pid", pid}));
    const char* output = terminal ? "pty" : "stdout";
    auto frame = command->receive(interval);
    for (; !frame || frame->carries_data(); frame = command->receive(interval)) {
      sink(frame ? data_event(frame->type == FrameType::data ? output : "stderr", frame->payload)
                 : event("keepalive", StringMap{}));
    }
    const auto record = decode<CommandRecord>(frame->payload);
    expect_own_ending(record);
    sink(event("end", End{record}));
  });
}

// The SDK always sends a time limit, so this one yields to the policy's ceiling.
KeeperRequest plan(const Call& call, const StartRequest& asked) {
  const auto& program = asked.program;
  const auto policy = call.policy();
  CommandSpec command{.argv = program.arguments, .user = user_of(call), .env = program.env, .confirm_start = true};
  command.argv.insert(command.argv.begin(), program.path);
  if (program.cwd) command.cwd = guest_path(*program.cwd);
  if (asked.terminal) command.terminal = asked.terminal->window.size;
  command.input = asked.input || asked.terminal;
  if (const auto limit = deadline_of(call)) {
    command.timeout = std::max<Duration>(std::min(*limit, policy.longest_exec.value_or(*limit)), 100ms);
  }
  auto request = plan_command({.command = std::move(command), .detach = true}, policy, call.sandboxes.config()->time);
  request.job = false;
  request.memo = encode(ProcessInfo{program, asked.tag, asked.terminal.has_value()});
  return request;
}

void start(const Call& call) {
  const auto asked = request_of<StartRequest>(call);
  const auto command = std::make_shared<SandboxCall>(call.sandbox(), plan(call, asked), call.caller());
  command->receive();  // It has been accepted.
  const auto record = command->result<CommandRecord>();
  if (!record.pid && record.result) expect_own_ending(record);
  if (!record.pid) throw Error(Code::conflict, "the image's agent is too old to tell a pid; build the image again");
  reply_with_events(call, command, *record.pid, asked.terminal.has_value());
}

struct Process {
  CommandRecord record;
  ProcessInfo info;
};

std::vector<Process> processes(const Call& call) {
  std::vector<Process> all;
  for (const auto& [record, memo] : running_commands(call.sandbox(), call.caller())) {
    if (memo && record.pid) all.emplace_back(Process{record, decode<ProcessInfo>(*memo)}).info.pid = record.pid;
  }
  return all;
}

Process find(const Call& call, const Selector& wanted) {
  for (const auto& each : processes(call)) {
    if (wanted.tag ? each.info.tag == wanted.tag : each.info.pid == wanted.pid) return each;
  }
  throw Error(Code::not_found, wanted.tag ? fmt::format("process with tag {} not found", in_quotes(*wanted.tag))
                                          : fmt::format("process with pid {} not found", wanted.pid.value_or(0)));
}

void list_processes(const Call& call) {
  request_of<StringMap>(call);
  std::vector<ProcessInfo> all;
  for (const auto& each : processes(call)) all.push_back(each.info);
  call.reply(Named<std::vector<ProcessInfo>>{"processes", all});
}

void connect_to_process(const Call& call) {
  const auto [record, info] = find(call, request_of<ProcessRequest>(call).process);
  const KeeperRequest request{.operation = Operation::attach, .name = record.name, .offset = record.output_size};
  const auto command = std::make_shared<SandboxCall>(call.sandbox(), request, call.caller());
  command->receive();
  reply_with_events(call, command, *record.pid, info.has_terminal);
}

template <bool ends>
void send_input(const Call& call) {
  const auto request = request_of<ProcessRequest>(call, 16_MiB);
  const auto bytes = [&](const ByteSink& sink) {
    for (const auto& [stream, text] : request.input) sink(from_base64(text));
  };
  feed_command(call.sandbox(), {.name = find(call, request.process).record.name, .bytes = bytes, .ends = ends},
               call.caller());
  call.reply_done();
}

void control(const Call& call, const Selector& process, const Control& what) {
  const KeeperRequest request{
      .operation = Operation::control, .name = find(call, process).record.name, .control = what};
  SandboxCall(call.sandbox(), request, call.caller()).receive();
  call.reply_done();
}

void send_signal(const Call& call) {
  const auto request = request_of<ProcessRequest>(call);
  if (request.signal != "SIGNAL_SIGKILL" && request.signal != "SIGNAL_SIGTERM") {
    throw Error(Code::invalid_argument, in_quotes(request.signal) + " is neither SIGNAL_SIGKILL nor SIGNAL_SIGTERM");
  }
  control(call, request.process, {.signal = request.signal == "SIGNAL_SIGKILL" ? SIGKILL : SIGTERM});
}

void update(const Call& call) {
  const auto request = request_of<ProcessRequest>(call);
  control(call, request.process, request.terminal ? Control{.resize = request.terminal->window.size} : Control{});
}

void health(const Call& call) {
  if (call.sandbox()->record().paused()) throw Error(Code::sandbox_ended, "it is paused");
  call.exchange.reply(204, "", "");
}

}  // namespace

std::vector<Endpoint> process_endpoints() {
  return {
      {"POST", "/process.Process/Start", start},
      {"POST", "/process.Process/Connect", connect_to_process},
      {"POST", "/process.Process/List", list_processes},
      {"POST", "/process.Process/SendInput", send_input<false>},
      {"POST", "/process.Process/CloseStdin", send_input<true>},
      {"POST", "/process.Process/SendSignal", send_signal},
      {"POST", "/process.Process/Update", update},
      {"GET", "/health", health},
  };
}

}  // namespace sandglass::e2b
