// `exec`, `wait` and `kill`.
#include <fmt/core.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <thread>
#include <utility>

#include "common/base/text.hpp"
#include "supervisor/cli/input.hpp"
#include "supervisor/cli/local_terminal.hpp"
#include "supervisor/cli/log_view.hpp"
#include "supervisor/cli/print.hpp"
#include "supervisor/cli/signals.hpp"
#include "supervisor/cli/subcommands.hpp"
#include "supervisor/cli/values.hpp"
#include "supervisor/spec/captured.hpp"
#include "supervisor/spec/snapshot.hpp"

namespace sandglass::cli {
namespace {

constexpr auto usual_timeout = 60s;

// The signal for which this process cancelled its command.
std::atomic<int> cancelled_by = 0;

std::string command_path(const std::string& id, const std::string& name) {
  return sandbox_path(id, "/commands/" + name);
}

void forward_input(const std::string& path) {
  Api api;
  try {
    send_input(api, path, STDIN_FILENO);
  } catch (const Error& error) {
    if (error.code() == Code::sandbox_ended) return;  // The main thread says so.
    say(fmt::format("standard input: {}", error.what()));
    try {
      api.call({"DELETE", path});  // It must not take half of its input for all of it.
    } catch (const Error& other) {
      say(other.what());
    }
  }
}

// Ctrl-C reaches the command, as it would outside a sandbox. A second one, or any other signal, cancels it.
void forward_signals(const std::string& path) {
  handle_signals({SIGINT, SIGTERM, SIGHUP, SIGWINCH}, [path, interrupts = 0](int number) mutable {
    if (number == SIGWINCH) {
      Api().call(post(path + "/resize", terminal_size()));
    } else if (number == SIGINT && ++interrupts == 1) {
      Api().call(post(path + "/signal", SignalRequest{"INT"}));
    } else if (cancelled_by.exchange(number) == 0) {
      Api().call({"DELETE", path});
    } else {
      ::_exit(128 + number);
    }
  });
}

// Says what the exit code alone would not.
int conclude(const CommandRecord& command) {
  const auto& result = command.result.value();
  if (result.masked > 0 && !result.error) say(fmt::format("masked {} in the output", counted(result.masked, "secret")));
  if (result.reason == CommandEnd::cancelled && cancelled_by != 0) return 128 + cancelled_by;
  const bool usual = result.reason == CommandEnd::exited || result.reason == CommandEnd::signalled;
  if (result.error && result.reason != CommandEnd::lost) {
    say(result.error->message);
  } else if (!usual || result.out_of_memory || result.disk_full) {
    say(fmt::format("the command {} (after {})", describe(result), to_text(result.wall_time)));
  }
  if (command.denied) say(*command.denied);
  return exit_code_of(result);
}

class Attachment {
 public:
  Attachment(std::string id, ExecRequest request, bool json)
      : id_(std::move(id)),
        path_(command_path(id_, request.name.value())),
        request_(std::move(request)),
        json_(json),
        screen_(request_.command.raw || request_.command.terminal ? Screen::Style::exact : Screen::Style::filtered) {}

  CapturedCommand follow() {
    try {
      Api::persist([this] {
        api_.call_for_frames(post(sandbox_path(id_, "/commands"), request_),
                             [this](const Frame& frame) { take(frame); });
      });
    } catch (const Error& error) {
      if (error.error_number() == EPIPE) Api().call({"DELETE", path_});
      throw;
    }
    raw_terminal_.reset();
    const auto& result = reply_.record.result.value();
    if (result.masked > 0 || result.reason != CommandEnd::exited) screen_.end_line();
    return std::move(reply_);
  }

 private:
  void take(const Frame& frame) {
    if (frame.type == FrameType::open && !std::exchange(accepted_, true)) on_accepted();
    if (frame.type == FrameType::result) reply_.record = decode<CommandRecord>(frame.payload, Encoding::json);
    if (!frame.carries_data()) return;
    json_ ? reply_.add(frame)
          : screen_.write(frame.type == FrameType::data ? STDOUT_FILENO : STDERR_FILENO, frame.payload);
    request_.offset += frame.payload.size();
  }

  void on_accepted() {
    forward_signals(path_);
    if (!request_.command.input) return;
    if (request_.command.terminal) raw_terminal_.emplace();
    std::thread(forward_input, path_).detach();
  }

  std::string id_;
  std::string path_;
  ExecRequest request_;
  bool json_;
  Api api_;
  Screen screen_;
  std::optional<RawTerminal> raw_terminal_;
  CapturedCommand reply_;
  bool accepted_ = false;
};

struct ExecReply {
  CapturedCommand command;
  std::optional<std::string> snapshot;

  void fields(auto& field) {
    command.fields(field);
    field("snapshot", snapshot);
  }
};

int start_job(const std::string& id, const ExecRequest& request, bool json) {
  if (request.command.input) throw Error(Code::invalid_argument, "-i cannot go with --detach");
  const auto job = Api().ask<CommandRecord>(post(sandbox_path(id, "/commands"), request));
  if (json) print_json(job);
  if (job.result && (job.result->reason == CommandEnd::not_started || job.result->reason == CommandEnd::lost))
    return conclude(job);
  if (!json) print(job.name + "\n");
  return 0;
}

}  // namespace

int exec(Arguments& arguments) {
  std::string id;
  ExecRequest request{.default_timeout = usual_timeout};
  auto& command = request.command;
  std::optional<std::string> user;
  std::optional<std::string> timeout;
  std::vector<std::string> env;
  bool terminal = false;
  bool snapshot = false;
  bool json = false;
  arguments.required("ID", id, "The sandbox");
  arguments.optional("-u,--user", user, "A name or uid [agent]");
  arguments.optional("--timeout", timeout, "The time limit [60s; none with -t or --detach]");
  arguments.optional("--cwd", command.cwd, "The directory [/workspace; a privileged user's home]");
  arguments.repeated("-e,--env", env, "A variable, as KEY=VALUE");
  arguments.flag("-i,--interactive", command.input, "Pass on standard input");
  arguments.flag("-t,--tty", terminal, "Give it a terminal");
  arguments.flag("--merge", command.merge, "Send standard error to standard output, in the order written");
  arguments.flag("--raw", command.raw, "Give the exact bytes, with no secret masked");
  arguments.flag("-d,--detach", request.detach, "Start it as a job and return");
  arguments.optional("--name", request.name, "Its name, for wait, kill and logs --step");
  arguments.optional("--request-id", request.request_id, "Repeating a call with this id does not run it again");
  arguments.flag("--snapshot", snapshot, "Take a snapshot when it has ended, and say its id");
  arguments.json_flag(json);
  arguments.command(command.argv);
  arguments.parse();

  if (command.argv.empty()) throw Error(Code::invalid_argument, "there is nothing to run; give a command after --");
  command.user = user.value_or(command.user);
  if (timeout) command.timeout = duration_option("--timeout", *timeout);
  if (const char* kind = std::getenv("TERM"); terminal && kind != nullptr) command.env["TERM"] = kind;
  if (terminal) command.terminal = terminal_size();
  add_variables(command.env, env);
  if (!request.request_id) request.request_id = (request.detach ? "job-" : "exec-") + random_id(12);
  if (!request.name) request.name = request.request_id;
  if (request.detach && snapshot) throw Error(Code::invalid_argument, "--snapshot cannot go with --detach");
  if (request.detach) return start_job(id, request, json);
  ExecReply reply{Attachment(id, std::move(request), json).follow()};
  const int code = conclude(reply.command.record);
  if (snapshot) {
    const auto text = Api().call(post(sandbox_path(id, "/snapshots"), SnapshotRequest{}));
    reply.snapshot = decode<SnapshotRecord>(text, Encoding::json).id;
    say("snapshot " + *reply.snapshot);
  }
  if (json) print_json(reply);
  return code;
}

int wait(Arguments& arguments) {
  std::string id;
  std::optional<std::string> name;
  bool json = false;
  arguments.required("ID", id, "The sandbox");
  arguments.optional("NAME", name, "A job; left out, the sandbox itself");
  arguments.json_flag(json);
  arguments.parse();

  if (name) {
    const auto job = Api().ask<CommandRecord>({"GET", command_path(id, *name), {{"wait", "true"}}});
    if (json) print_json(job);
    return conclude(job);
  }
  const auto sandbox = Api().sandbox(id, SandboxState::ended);
  json ? print_json(sandbox) : say_verdict(sandbox);
  return sandbox.progress.exit_code.value();
}

int kill(Arguments& arguments) {
  std::string id;
  std::string name;
  std::optional<std::string> signal;
  arguments.required("ID", id, "The sandbox");
  arguments.required("NAME", name, "A job or other command");
  arguments.optional("-s,--signal", signal, "Send only this signal, such as HUP, to its process group");
  arguments.parse();
  const auto path = command_path(id, name);
  Api().call(signal ? post(path + "/signal", SignalRequest{*signal}) : Request{"DELETE", path});
  return 0;
}

}  // namespace sandglass::cli
