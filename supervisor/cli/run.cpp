// `run`, `check`, `rerun` and `create`.
#include <fmt/core.h>
#include <unistd.h>

#include "supervisor/cli/custody.hpp"
#include "supervisor/cli/download.hpp"
#include "supervisor/cli/log_view.hpp"
#include "supervisor/cli/order.hpp"
#include "supervisor/cli/print.hpp"
#include "supervisor/cli/subcommands.hpp"
#include "supervisor/policy/placement.hpp"
#include "supervisor/policy/sizes.hpp"

namespace sandglass::cli {
namespace {

void say_what_it_got(const SandboxRecord& sandbox) {
  if (sandbox.size_class == "custom") {
    say("allocated " + describe(sandbox.size) +
        (sandbox.price ? fmt::format(", at {:g} an hour", *sandbox.price) : ""));
  }
  if (sandbox.advice) say(describe(*sandbox.advice));
  for (const auto& warning : sandbox.warnings) say(warning);
}

SandboxRecord start(Api& api, Order& order, Custody& custody) {
  SandboxRecord sandbox;
  order.submit(api, [&](const CreateRequest& body) {
    auto request = post("/v1/sandboxes", body);
    request.query["wait"] = "queued";
    sandbox = api.ask<SandboxRecord>(request);
  });
  custody.take(sandbox_path(sandbox.id));
  say_what_it_got(sandbox);
  return order.upload_source(api, sandbox_path(sandbox.id), custody) ? api.sandbox(sandbox.id) : sandbox;
}

int print_sandbox(const SandboxRecord& sandbox, bool json) {
  json ? print_json(sandbox) : print(sandbox.id + "\n");
  return 0;
}

// What `run`, `check` and `rerun` share.
class Run {
 public:
  explicit Run(Arguments& arguments) : order(arguments) {
    arguments.optional("FILE", file, "A run file");
    arguments.optional("-u,--user", user_, "Who runs the steps that name nobody [agent]");
    arguments.optional("-o,--out", out_, "Write the bundle to this folder or .tar.zst");
    arguments.flag("-d,--detach", detach_, "Print the id and return");
    arguments.json_flag(json_);
    arguments.command(command);
  }

  // Once the order is composed. Gives the exit code.
  int carry_out() {
    complete_request();
    Custody custody;
    auto sandbox = start(api, order, custody);
    if (detach_ && custody.signal() == 0) {
      custody.keep();
      if (sandbox.waiting) say(*sandbox.waiting);
      return print_sandbox(sandbox, json_);
    }
    sandbox = follow(sandbox);
    custody.keep();
    report(sandbox);
    return custody.signal() != 0 ? 128 + custody.signal() : sandbox.progress.exit_code.value();
  }

  Api api;
  Order order;
  std::optional<std::string> file;
  std::vector<std::string> command;

 private:
  void complete_request() {
    const auto refuse = [](const char* problem) { return Error(Code::invalid_argument, problem); };
    auto& spec = order.request().spec;
    if (!command.empty()) spec.steps = {{.name = "command", .argv = command}};
    for (auto& step : spec.steps) step.user = step.user ? step.user : user_;
    if (!spec.is_run()) throw refuse("there is nothing to run; give a run file with steps, or a command after --");
    order.request().attached = !detach_;
    if (out_ && detach_) throw refuse("--out cannot go with --detach; use `sandglass bundle` afterwards");
    if (out_ && spec.bundle.empty()) throw refuse("--out needs a bundle; name its files with --bundle");
    if (out_) check_bundle_target(*out_);
  }

  // A lone command in a pipeline is as quiet as it would be outside a sandbox.
  bool narrates() const { return command.empty() || file || ::isatty(STDERR_FILENO) != 0; }

  SandboxRecord follow(const SandboxRecord& sandbox) {
    if (narrates()) {
      say(fmt::format("{}: {} on {}, for at most {}", sandbox.id, sandbox.size_class, sandbox.image,
                      to_text(sandbox.progress.time_limit)));
    }
    view_.emplace(LogView::Options{.stdout_to = json_ ? STDERR_FILENO : STDOUT_FILENO,
                                   .stderr_to = STDERR_FILENO,
                                   .headings = narrates(),
                                   .only_steps = true});
    read_log(api, sandbox.id, "/logs", {{"follow", "true"}, {"hold", "true"}}, [&](const LogEvent& event) {
      view_->show(event);
      if (order.request().check && event.text && shows_wrong_architecture(*event.text)) wrong_architecture_ = true;
    });
    return api.sandbox(sandbox.id, SandboxState::ended);
  }

  void report(const SandboxRecord& sandbox) {
    const auto& progress = sandbox.progress;
    const auto& last = progress.steps.back().result;
    if (narrates() || progress.bundle || !last || last->reason != CommandEnd::exited || last->masked > 0 ||
        last->disk_full || progress.exit_code != last->exit_code) {
      view_->end_line();
      say_verdict(sandbox);
    }
    if (wrong_architecture_ && progress.exit_code != 0) {
      say(fmt::format(
          "the set-up needs something that is not for {}, and guests of another architecture are not yet available",
          sandbox.architecture));
    }
    if (json_) print_json(sandbox);
    if (out_ && progress.bundle && (progress.bundle->files > 0 || !progress.bundle->error))
      download_bundle(api, sandbox.id, *out_);
  }

  std::optional<std::string> user_;
  std::optional<std::string> out_;
  bool detach_ = false;
  bool json_ = false;
  bool wrong_architecture_ = false;
  std::optional<LogView> view_;
};

}  // namespace

int run(Arguments& arguments) {
  Run run(arguments);
  arguments.parse();
  run.order.compose(run.file);
  return run.carry_out();
}

int check_setup(Arguments& arguments) {
  Run run(arguments);
  arguments.parse();
  if (!run.file || !run.command.empty())
    throw Error(Code::invalid_argument, "give the run file whose set-up is to be checked, and no command");
  run.order.compose(run.file);
  run.order.request().check = true;
  return run.carry_out();
}

int rerun(Arguments& arguments) {
  std::string id;
  bool remaining = false;
  arguments.required("ID", id, "The run");
  arguments.flag("--remaining", remaining, "Only the set-up and the steps that did not start");
  Run run(arguments);
  arguments.parse();
  run.order.compose_retry(id, run.api.ask<StoredRun>({"GET", sandbox_path(id, "/run")}), run.file,
                          !run.command.empty());
  run.order.request().remaining = remaining;
  return run.carry_out();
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
