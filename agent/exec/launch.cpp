#include "agent/exec/launch.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <filesystem>

#include "agent/container/settings.hpp"
#include "agent/container/verbs.hpp"
#include "agent/exec/start_scripts.hpp"
#include "agent/files/tool.hpp"
#include "common/base/files.hpp"
#include "common/base/text.hpp"

namespace sandglass {
namespace {

void follow_image_settings(Executor& executor) {
  const auto settings = ContainerSettings::of(executor.root);
  executor.environment.set_images_own(settings.env);
  executor.usual_directory = settings.directory.empty() ? workspace_path : settings.directory;
}

void notice_container(Executor& executor) {
  if (!executor.root.empty() || !file_exists(entered_container)) return;
  const std::string root = std::filesystem::read_symlink(entered_container);
  executor.confinement.enter(root);
  executor.root = root;
  follow_image_settings(executor);
}

std::vector<std::string> shell_for(const std::string& script, const std::string& root) {
  if (file_exists(root + "/bin/bash")) return {"/bin/bash", "-eo", "pipefail", "-c", script};
  return {"/bin/sh", "-ec", script};
}

std::vector<std::string> candidates_for(const std::string& program, std::string_view search_path) {
  if (program.find('/') != std::string::npos || program.empty()) return {program};
  std::vector<std::string> candidates;
  for (const auto folder : split(search_path, ':')) candidates.push_back(std::string(folder) + "/" + program);
  return candidates;
}

// A privileged user does not start among files that `agent` could have edited, unless asked to.
std::string directory_for(const Account& account, const std::optional<std::string>& asked, const std::string& shared) {
  const auto& usual = account.privileged ? account.home : shared;
  if (!asked) return usual;
  return asked->starts_with('/') ? *asked : usual + "/" + *asked;
}

void describe_program(const Executor& executor, CommandSpec& spec, Birth& birth) {
  birth.directory = directory_for(birth.account, spec.cwd, spec.tool ? workspace_path : executor.usual_directory);
  if (spec.tool) {
    birth.argv = {tool_program_name};
    birth.program = executor.own_program.get();
    return;
  }
  birth.argv = spec.script ? shell_for(*spec.script, executor.root) : std::move(spec.argv);
  auto variables = executor.environment.for_command(birth.account, spec);
  birth.candidates = candidates_for(birth.argv.at(0), variables["PATH"]);
  birth.environment = as_entries(variables);
}

// Holds the child's ends of its descriptors until it has its own copies.
class Wiring {
 public:
  Wiring(Birth& birth, Launched& ours) : birth_(birth), ours_(ours) {}

  void through_pipes(const CommandSpec& spec, const Fd& null) {
    const int input = spec.input ? pipe(ours_.input, &Pipe::writer, &Pipe::reader) : null.get();
    const int output = pipe(ours_.output, &Pipe::reader, &Pipe::writer);
    const int errors = spec.merge ? output : pipe(ours_.errors, &Pipe::reader, &Pipe::writer);
    birth_.descriptors = {input, output, errors, spec.tool ? hold(make_memory_file(*spec.tool)) : -1};
  }

  void through_terminal(TerminalSize size) {
    ours_.output = open_file("/dev/ptmx", O_RDWR | O_NOCTTY);
    ours_.input = duplicate(ours_.output.get());
    const int unlocked = 0;
    const winsize window{size.rows, size.columns};
    check(::ioctl(ours_.output.get(), TIOCSPTLCK, &unlocked), "unlock a terminal");
    check(::ioctl(ours_.output.get(), TIOCSWINSZ, &window), "size a terminal");
    const int side = check(::ioctl(ours_.output.get(), TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC), "open a terminal");
    give_to_user(hold(Fd(side)));
    birth_.descriptors = {side, side, side, -1};
    birth_.terminal = true;
  }

  void add_witness() { birth_.witness = pipe(ours_.witness, &Pipe::reader, &Pipe::writer); }

 private:
  int hold(Fd fd) { return held_.emplace_back(std::move(fd)).get(); }

  // Otherwise the command could not open /dev/stdout.
  void give_to_user(int fd) const { check(::fchown(fd, birth_.account.uid, -1), "hand over a descriptor"); }

  int pipe(Fd& kept, Fd Pipe::* our_end, Fd Pipe::* their_end) {
    auto ends = make_pipe();
    kept = std::move(ends.*our_end);
    give_to_user(kept.get());
    return hold(std::move(ends.*their_end));
  }

  Birth& birth_;
  Launched& ours_;
  std::vector<Fd> held_;
};

}  // namespace

Executor::Executor(Loop& event_loop, Fd program) : loop(event_loop), own_program(std::move(program)) {
  follow_image_settings(*this);
  run_start_scripts(*this);
}

Launched launch(Executor& executor, CommandSpec& spec, Birth& birth, const Cgroup& cgroup) {
  notice_container(executor);
  birth.account = executor.accounts.find(spec.user);
  describe_program(executor, spec, birth);

  Launched launched;
  Wiring wiring(birth, launched);
  if (spec.terminal) {
    wiring.through_terminal(*spec.terminal);
  } else {
    wiring.through_pipes(spec, executor.null);
  }
  if (spec.confirm_start) wiring.add_witness();

  if (!birth.account.privileged) executor.environment.distrust_workspace();
  executor.confinement.on_thread_for(birth.account.privileged,
                                     [&] { launched.pid = spawn(birth, cgroup.directory()); });
  return launched;
}

CommandResult explain_failure(const Birth& birth) {
  const int failure = birth.failure;
  const bool in_program = birth.stage == Birth::Stage::executing;
  const auto& subject = birth.stage == Birth::Stage::entering_directory ? birth.directory : birth.argv[0];
  const char* action = birth.stage == Birth::Stage::entering_directory ? "enter the directory" : "run";
  const auto cause = in_program && failure == ENOENT ? "no such program" : std::generic_category().message(failure);
  const Error error(failure == ENOENT ? Code::not_found : Code::file_error,
                    fmt::format("cannot {} {}: {}", action, in_quotes(subject), cause), subject.substr(0, 4096),
                    failure);
  CommandResult result{.reason = CommandEnd::not_started, .error = Failure::of(error)};
  if (in_program) result.exit_code = failure == ENOENT ? 127 : 126;
  return result;
}

}  // namespace sandglass
