#include "agent/exec/command.hpp"

#include <sys/ioctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>

#include "agent/heartbeat/usage.hpp"

namespace sandglass {
namespace {

constexpr auto stop_grace = 1s;
// A killed process can be stuck in the kernel for ever. The result does not wait for it longer than this.
constexpr auto stop_patience = 10s;

}  // namespace

void Command::on_frame(const Frame& frame) {
  if (frame.type == FrameType::open) {
    try {
      start(decode<Opening>(frame.payload).command.value());
    } catch (const std::exception& error) {
      send(FrameType::result, encode(CommandResult{.reason = CommandEnd::not_started, .error = Failure::of(error)}));
      close();
      on_close();
    }
  }
  if (frame.type == FrameType::data && input_) input_->write(frame.payload);
  if (frame.type == FrameType::end && input_) input_->finish();
  if (frame.type == FrameType::control && !wall_time_) control(decode<Control>(frame.payload));
}

// The first to read may take all the room, so the outputs take turns at being first.
void Command::on_room() {
  ++turn_;
  for (std::size_t each = 0; each < outputs_.size(); ++each) outputs_[(turn_ + each) % outputs_.size()]->pump();
  advance();
}

// The kill comes first, so that the command cannot take the closing of its input for a proper end.
void Command::on_close() {
  timer_.cancel();
  if (!std::exchange(reported_, true) && cgroup_) {
    cgroup_->kill();
    executor_.cgroups.give_back(std::move(cgroup_));
  }
  input_.reset();
  outputs_.clear();
}

void Command::start(CommandSpec spec) {
  birth_ = std::make_unique_for_overwrite<Birth>();
  cgroup_ = executor_.cgroups.take();
  auto launched = launch(executor_, spec, *birth_, *cgroup_);
  pid_ = launched.pid;
  executor_.reaper.expect(pid_,
                          [self = shared_from_this()](int status, const rusage& use) { self->on_exit(status, use); });
  connect(spec, std::move(launched));
  owes_stdout_end_ = spec.tunnel;
  must_stay_intact_ = !spec.only_logged && !spec.terminal;
  if (spec.timeout) timer_.start(*spec.timeout, [this] { stop(CommandEnd::timeout); });
}

void Command::connect(const CommandSpec& spec, Launched launched) {
  auto& loop = executor_.loop;
  const bool terminal = spec.terminal.has_value();
  const auto add_output = [&](Fd fd, FrameType type) {
    outputs_.push_back(std::make_unique<Output>(loop, *this, Output::Source{std::move(fd), type, terminal},
                                                spec.raw ? nullptr : &executor_.secrets, [this] { advance(); }));
  };
  if (terminal) terminal_ = launched.output.get();
  add_output(std::move(launched.output), FrameType::data);
  if (launched.errors) add_output(std::move(launched.errors), FrameType::error_data);
  if (launched.input) input_.emplace(loop, *this, std::move(launched.input), terminal);
  if (launched.witness) {
    witness_ = std::move(launched.witness);
    witness_watch_.emplace(loop, witness_.get()).when_readable([this] { confirm_start(); });
  }
}

void Command::confirm_start() {
  if (!witness_ || reported_ || birth_->failure != 0 || std::exchange(confirmed_, true)) return;
  send(FrameType::started, encode(Started{pid_}));
}

void Command::control(const Control& control) {
  // The group exists only once the child has run a little.
  if (control.signal && !exit_status_ && ::kill(-pid_, *control.signal) != 0) ::kill(pid_, *control.signal);
  if (control.resize && terminal_ >= 0) {
    const winsize window{control.resize->rows, control.resize->columns};
    ::ioctl(terminal_, TIOCSWINSZ, &window);
  }
  if (control.cancel) stop(CommandEnd::cancelled);
}

void Command::stop(CommandEnd reason) {
  if (stopped_for_ || wall_time_) return;
  stopped_for_ = reason;
  stopped_at_ = steady_now();
  cgroup_->signal_all(SIGTERM);
  await_stop();
}

// A stopped command has ended only when all its processes have.
void Command::await_stop() {
  const auto waited = elapsed_since(stopped_at_);
  if ((exit_status_ && !cgroup_->populated()) || waited > stop_patience) {
    end();
    return;
  }
  if (waited >= stop_grace) cgroup_->kill();
  timer_.start(waited >= stop_grace ? 100ms : 20ms, [this] { await_stop(); });
}

void Command::on_exit(int status, const rusage& use) {
  exit_status_ = status;
  largest_process_ = {static_cast<std::uint64_t>(use.ru_maxrss) * 1024};
  if (!reported_ && !stopped_for_) end();
}

void Command::end() {
  timer_.cancel();
  wall_time_ = elapsed_since(started_at_);
  input_.reset();
  for (const auto& output : outputs_) output->mark_end();
  advance();
}

void Command::advance() {
  if (owes_stdout_end_ && outputs_.front()->closed()) {
    owes_stdout_end_ = false;
    outputs_.back()->pump();  // A complaint goes first, so that a failure does not pass for a proper end.
    send(FrameType::end);
  }
  if (!reported_ && must_stay_intact_ && std::ranges::any_of(outputs_, &Output::corrupted)) stop(CommandEnd::cancelled);
  if (!reported_ && wall_time_ && std::ranges::all_of(outputs_, &Output::reached_mark)) {
    confirm_start();
    reported_ = true;
    for (const auto& output : outputs_) output->release_held();
    send(FrameType::result, encode(result()));
    // That is work which the result need not wait for.
    executor_.loop.post([self = shared_from_this()] { self->executor_.cgroups.give_back(std::move(self->cgroup_)); });
  }
  if (reported_ && std::ranges::all_of(outputs_, &Output::closed)) close();
}

CommandResult Command::result() {
  const auto use = cgroup_->take_use();
  if (birth_->failure != 0) return explain_failure(*birth_);
  CommandResult result{.wall_time = *wall_time_,
                       .cpu_time = std::chrono::round<Duration>(use.cpu_time),
                       .peak_memory = std::max(use.peak_memory, largest_process_),
                       .out_of_memory = use.memory_kills > 0,
                       .disk_full = disk_is_full(),
                       .output_open = !std::ranges::all_of(outputs_, &Output::closed)};
  const int status = exit_status_.value_or(SIGKILL);
  if (WIFEXITED(status)) result.exit_code = WEXITSTATUS(status);
  if (WIFSIGNALED(status)) result.signal = WTERMSIG(status);
  result.reason = result.signal ? CommandEnd::signalled : CommandEnd::exited;
  // A shell passes on its child's death by SIGKILL as 137.
  if (result.out_of_memory && (result.signal == SIGKILL || result.exit_code == 128 + SIGKILL)) {
    result.reason = CommandEnd::out_of_memory;
  }
  result.reason = stopped_for_.value_or(result.reason);
  for (const auto& output : outputs_) result.masked += output->matches();
  if (must_stay_intact_ && std::ranges::any_of(outputs_, &Output::corrupted)) {
    result.error = Failure::of(Error(Code::secret_in_binary_output,
                                     "the output is binary and holds a secret, so masking it would corrupt it; "
                                     "use --raw (\"raw\": true) for the exact bytes"));
  }
  return result;
}

}  // namespace sandglass
