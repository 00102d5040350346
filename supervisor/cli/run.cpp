// `run`, `check`, `rerun` and `create`.
#include <fmt/core.h>
#include <unistd.h>

#include <thread>

#include "common/base/text.hpp"
#include "supervisor/cli/custody.hpp"
#include "supervisor/cli/download.hpp"
#include "supervisor/cli/image.hpp"
#include "supervisor/cli/log_view.hpp"
#include "supervisor/cli/order.hpp"
#include "supervisor/cli/print.hpp"
#include "supervisor/cli/subcommands.hpp"
#include "supervisor/cli/values.hpp"
#include "supervisor/policy/placement.hpp"
#include "supervisor/policy/sizes.hpp"
#include "supervisor/spec/delivery.hpp"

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

std::string bundle_target_for(const std::string& out, const std::string& branch) {
  constexpr std::string_view archive = ".tar.zst";
  if (!out.ends_with(archive)) return out + "/" + branch;
  return fmt::format("{}-{}{}", out.substr(0, out.size() - archive.size()), branch, archive);
}

// What `run`, `check` and `rerun` share.
class Run {
 public:
  explicit Run(Arguments& arguments) : order(arguments) {
    arguments.optional("FILE", file, "A run file");
    arguments.optional("-u,--user", user_, "Who runs the steps that name nobody [agent]");
    arguments.optional("-o,--out", out_, "Write the bundle to this folder or .tar.zst");
    arguments.flag("-d,--detach", detach_, "Print the id and return");
    arguments.flag("--snapshot", snapshot_, "Keep a snapshot of the state after the last step, with an index");
    arguments.optional("--deliver", delivery_name_,
                       "Run only if this name is new to the object store, and send the results there");
    arguments.json_flag(json_);
    arguments.command(command);
  }

  // Once the order is composed. Gives the exit code.
  int carry_out() {
    complete_request();
    Custody custody;
    if (delivery_name_) api.ask<StringMap>(post("/v1/deliveries", delivery()));
    auto sandbox = start(api, order, custody);
    if (detach_ && custody.signal() == 0) {
      custody.keep();
      if (sandbox.waiting) say(*sandbox.waiting);
      return print_sandbox(sandbox, json_);
    }
    sandbox = follow(sandbox);
    if (wrong_architecture_ && sandbox.progress.exit_code != 0 && custody.signal() == 0 &&
        order.request().spec.arch == "auto") {
      misplaced_ = sandbox;
    }
    const int code = sandbox.branches.empty() ? report(sandbox) : follow_branches(sandbox, custody);
    deliver(sandbox);
    custody.keep();
    if (sandbox.snapshot) say("snapshot " + *sandbox.snapshot);
    return custody.signal() != 0 ? 128 + custody.signal() : code;
  }

  // A check that fails on a program for another architecture is repeated on that.
  int check() {
    const int first = carry_out();
    if (!misplaced_) return first;
    const int code = check_on_other_architecture(api, SandboxRecord(*misplaced_), [&](const std::string& other) {
      misplaced_.reset();
      order.request().spec.arch = other;
      order.request().request_id = random_id(26);
      return carry_out();
    });
    if (json_ && misplaced_) print_json(*misplaced_);
    return code;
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
    if (!command.empty()) spec.branches.clear();
    if (!spec.is_run() && spec.source.repo) order.work_out_steps(api);
    for (const auto& [pointer, steps] : step_lists(spec)) {
      if (steps == &spec.setup) continue;
      for (auto& step : const_cast<std::vector<Step>&>(*steps)) step.user = step.user ? step.user : user_;
    }
    spec.keeping.snapshot = snapshot_;
    if (!spec.is_run()) throw refuse("there is nothing to run; give a run file with steps, or a command after --");
    order.request().attached = !detach_;
    if (out_ && detach_) throw refuse("--out cannot go with --detach; use `sandglass bundle` afterwards");
    if (delivery_name_ && detach_) throw refuse("--deliver cannot go with --detach");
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

  // They may run side by side, and are shown one after another. The first that failed gives the exit code.
  int follow_branches(const SandboxRecord& parent, Custody& custody) {
    const auto path = "/v1/batches/" + parent.id;
    custody.take(path);
    if (custody.signal() != 0) api.call({"DELETE", path});
    auto branches = api.ask<std::vector<SandboxRecord>>({"GET", path});
    int code = 0;
    for (auto& branch : branches) {
      const auto name = branch.labels.at("name");
      say("branch " + name, Tone::heading);
      branch = follow(branch);
      view_->end_line();
      say_verdict(branch);
      fetch_bundle(branch, out_ ? std::optional(bundle_target_for(*out_, name)) : std::nullopt);
      deliver(branch);
      if (code == 0) code = branch.progress.exit_code.value();
    }
    for (const auto& branch : branches) {
      say(fmt::format("branch {} {}", branch.labels.at("name"), name_of(branch.progress.reason.value())),
          branch.progress.exit_code == 0 ? Tone::good : Tone::bad);
    }
    if (json_) print_json(parent);
    return code;
  }

  void fetch_bundle(const SandboxRecord& sandbox, const std::optional<std::string>& target) {
    const auto& bundle = sandbox.progress.bundle;
    if (target && bundle && (bundle->files > 0 || !bundle->error)) download_bundle(api, sandbox.id, *target);
  }

  Delivery delivery() const { return {*delivery_name_, claimant_}; }

  // The run cannot be repeated, so a store that fails gets half a minute to recover.
  void deliver(const SandboxRecord& sandbox) {
    if (!delivery_name_) return;
    for (auto pause = 1s;; pause *= 2) {
      try {
        for (const auto& object :
             api.ask<std::vector<PushedFile>>(post(sandbox_path(sandbox.id, "/deliver"), delivery())))
          say("delivered " + object.url);
        return;
      } catch (const Error& error) {
        if (error.code() != Code::object_store_failed) throw;
        if (pause > 16s)
          throw Error(error.code(), fmt::format("{}; this host still has the results of {}", error.what(), sandbox.id));
        say(fmt::format("{}; trying again", error.what()));
        std::this_thread::sleep_for(pause);
      }
    }
  }

  int report(const SandboxRecord& sandbox) {
    const auto& progress = sandbox.progress;
    const auto last = progress.steps.empty() ? std::nullopt : progress.steps.back().result;
    if (narrates() || progress.bundle || !last || last->reason != CommandEnd::exited || last->masked > 0 ||
        last->disk_full || progress.exit_code != last->exit_code) {
      view_->end_line();
      say_verdict(sandbox);
    }
    if (json_ && !misplaced_) print_json(sandbox);
    fetch_bundle(sandbox, out_);
    return progress.exit_code.value();
  }

  std::optional<std::string> user_;
  std::optional<std::string> out_;
  std::optional<std::string> delivery_name_;
  std::string claimant_ = random_id(26);
  bool detach_ = false;
  bool snapshot_ = false;
  bool json_ = false;
  bool wrong_architecture_ = false;
  std::optional<SandboxRecord> misplaced_;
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
  return run.check();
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
  bool pauses = false;
  std::optional<std::string> idle;
  Order order(arguments);
  arguments.flag("--idle-pause", pauses, "Pause it when it is idle; the next call resumes it");
  arguments.optional("--idle-after", idle, "The same, after this long [15m]");
  arguments.json_flag(json);
  arguments.parse();
  order.compose(std::nullopt);
  if (pauses || idle) order.request().spec.keeping.idle_pause = idle ? duration_option("--idle-after", *idle) : 0s;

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
