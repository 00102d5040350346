// One command, from its `open` frame to its result. The stream stays open after the result for as long as something
// that the command left running holds its output.
#pragma once

#include "agent/exec/input.hpp"
#include "agent/exec/launch.hpp"
#include "agent/exec/output.hpp"

namespace sandglass {

class Command : public Stream, public std::enable_shared_from_this<Command> {
 public:
  explicit Command(Executor& executor) : executor_(executor), timer_(executor.loop) {}

 private:
  void on_frame(const Frame& frame) override;
  void on_room() override;
  void on_close() override;

  void start(CommandSpec spec);
  void connect(const CommandSpec& spec, Launched launched);
  void confirm_start();
  void control(const Control& control);
  void stop(CommandEnd reason);
  void await_stop();
  void on_exit(int status, const rusage& use);
  void end();
  void advance();
  CommandResult result();

  Executor& executor_;
  Timer timer_;
  Instant started_at_ = steady_now();
  std::unique_ptr<Birth> birth_;
  std::unique_ptr<Cgroup> cgroup_;
  pid_t pid_ = 0;
  int terminal_ = -1;
  Fd witness_;
  std::optional<Watch> witness_watch_;
  std::optional<Input> input_;
  std::vector<std::unique_ptr<Output>> outputs_;
  std::size_t turn_ = 0;

  std::optional<CommandEnd> stopped_for_;
  Instant stopped_at_;
  std::optional<int> exit_status_;
  ByteSize largest_process_;
  std::optional<Duration> wall_time_;  // Known once the command has ended.
  bool must_stay_intact_ = false;
  bool owes_stdout_end_ = false;
  bool confirmed_ = false;
  bool reported_ = false;
};

}  // namespace sandglass
