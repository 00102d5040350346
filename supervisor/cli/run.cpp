// `run` and `create`.
#include <fmt/core.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <mutex>
#include <thread>

#include "supervisor/cli/download.hpp"
#include "supervisor/cli/log_view.hpp"
#include "supervisor/cli/order.hpp"
#include "supervisor/cli/print.hpp"
#include "supervisor/cli/signals.hpp"
#include "supervisor/cli/subcommands.hpp"

namespace sandglass::cli {
namespace {

// Removes the sandbox if this process is interrupted or fails before `keep`. A second signal leaves at once.
class Custody {
 public:
  Custody() {
    handle_signals({SIGINT, SIGTERM, SIGHUP}, [state = state_](int number) {
      const std::scoped_lock lock(state->mutex);
      if (state->signal.exchange(number) != 0 || state->id.empty()) ::_exit(128 + number);
      std::thread(remove, state->id).detach();
    });
  }
  Custody(const Custody&) = delete;
  Custody& operator=(const Custody&) = delete;
  ~Custody() {
    if (!state_->id.empty()) remove(state_->id);
  }

  void take(const std::string& id) {
    const std::scoped_lock lock(state_->mutex);
    state_->id = id;
  }
  void keep() { take({}); }
  int signal() const { return state_->signal; }

 private:
  struct State {
    std::mutex mutex;
    std::string id;
    std::atomic<int> signal = 0;
  };

  static void remove(const std::string& id) {
    try {
      Api().ask<SandboxRecord>({"DELETE", sandbox_path(id)});
    } catch (const std::exception& error) {
      say(fmt::format("could not remove {}: {}", id, error.what()));
    }
  }

  std::shared_ptr<State> state_ = std::make_shared<State>();
};

SandboxRecord start(Api& api, Order& order, Custody& custody) {
  auto sandbox = order.place(api);
  custody.take(sandbox.id);
  if (const auto& size = sandbox.size; sandbox.size_class == "custom") {
    say(fmt::format("allocated {} cores, {} of memory and {} of disk", size.cores, to_text(size.memory),
                    to_text(size.disk)));
  }
  try {
    order.upload_source(api, sandbox.id, [&] {
      if (custody.signal() != 0) throw Error(Code::unavailable, "interrupted");
    });
  } catch (const Error&) {
    if (custody.signal() == 0) throw;
  }
  return sandbox;
}

int print_sandbox(const SandboxRecord& sandbox, bool json) {
  json ? print_json(sandbox) : print(sandbox.id + "\n");
  return 0;
}

void set_steps(SandboxSpec& spec, const std::vector<std::string>& command, const std::optional<std::string>& user) {
  if (!command.empty()) spec.steps = {{.name = "command", .argv = command}};
  for (auto& step : spec.steps) step.user = step.user ? step.user : user;
  if (!spec.is_run())
    throw Error(Code::invalid_argument, "there is nothing to run; give a run file with steps, or a command after --");
}

}  // namespace

int run(Arguments& arguments) {
  std::optional<std::string> file;
  std::optional<std::string> user;
  std::optional<std::string> out;
  std::vector<std::string> command;
  bool detach = false;
  bool json = false;
  arguments.optional("FILE", file, "A run file");
  Order order(arguments);
  arguments.optional("-u,--user", user, "Who runs the steps that name nobody [agent]");
  arguments.optional("-o,--out", out, "Write the bundle to this folder or .tar.zst");
  arguments.flag("-d,--detach", detach, "Print the id and return");
  arguments.json_flag(json);
  arguments.command(command);
  arguments.parse();

  order.compose(file);
  set_steps(order.request().spec, command, user);
  order.request().attached = !detach;
  if (out && detach)
    throw Error(Code::invalid_argument, "--out cannot go with --detach; use `sandglass bundle` afterwards");
  if (out && order.request().spec.bundle.empty())
    throw Error(Code::invalid_argument, "--out needs a bundle; name its files with --bundle");
  if (out) check_bundle_target(*out);

  Api api;
  Custody custody;
  auto sandbox = start(api, order, custody);
  if (detach && custody.signal() == 0) {
    custody.keep();
    return print_sandbox(sandbox, json);
  }
  // A lone command in a pipeline is as quiet as it would be outside a sandbox.
  const bool narrate = file || ::isatty(STDERR_FILENO) != 0;
  if (narrate)
    say(fmt::format("{}: {} on {}, for at most {}", sandbox.id, sandbox.size_class, sandbox.image,
                    to_text(sandbox.progress.time_limit)));
  LogView view({.stdout_to = json ? STDERR_FILENO : STDOUT_FILENO,
                .stderr_to = STDERR_FILENO,
                .headings = narrate,
                .only_steps = true});
  read_log(api, sandbox.id, "/logs", {{"follow", "true"}, {"hold", "true"}},
           [&](const LogEvent& event) { view.show(event); });
  sandbox = api.sandbox(sandbox.id, SandboxState::ended);
  custody.keep();

  const auto& progress = sandbox.progress;
  const auto& last = progress.steps.back().result;
  if (narrate || progress.bundle || !last || last->reason != CommandEnd::exited || last->masked > 0 ||
      last->disk_full || progress.exit_code != last->exit_code) {
    view.end_line();
    say_verdict(sandbox);
  }
  if (json) print_json(sandbox);
  if (out && progress.bundle && (progress.bundle->files > 0 || !progress.bundle->error))
    download_bundle(api, sandbox.id, *out);
  return custody.signal() != 0 ? 128 + custody.signal() : progress.exit_code.value();
}

int create(Arguments& arguments) {
  bool json = false;
  Order order(arguments);
  arguments.json_flag(json);
  arguments.parse();
  order.compose(std::nullopt);

  Api api;
  Custody custody;
  const auto id = start(api, order, custody).id;
  read_log(api, id, "/logs", {{"until", "running"}}, [](const LogEvent& event) {
    if (event.offset == 0) say(*event.text);
  });
  const auto sandbox = api.sandbox(id, custody.signal() == 0 ? SandboxState::running : SandboxState::ended);
  custody.keep();
  if (!sandbox.ended()) return print_sandbox(sandbox, json);
  say_verdict(sandbox);
  return custody.signal() != 0 ? 128 + custody.signal() : exit_sandglass_failed;
}

}  // namespace sandglass::cli
