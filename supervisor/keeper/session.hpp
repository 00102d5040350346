// One connection from the supervisor, and so one operation (protocol.hpp).
#pragma once

#include "supervisor/keeper/sandbox.hpp"

namespace sandglass {

class Session final : private CommandObserver {
 public:
  Session(Loop& loop, Fd socket, Sandbox& sandbox, std::function<void(Session&)> on_finished);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  void on_status();
  void on_activity();
  // The sandbox has ended: finish once what there is to say has been sent.
  void on_ended();

 private:
  void on_frame(const Frame& frame);
  void begin(KeeperRequest request);
  void save(const SaveOrder& order);
  void expect_no_pause() const;
  void follow(std::shared_ptr<Command> command);
  void expect_held(std::uint64_t offset) const;
  void read_output_from(std::uint64_t offset);
  void take_input(const Frame& frame);
  void on_command_change() override { sending_.schedule(); }
  void send_what_is_due();
  void send_news();
  void send_about_command();
  void answer(FrameType type, const std::string& payload);
  void finish();

  Sandbox& sandbox_;
  std::function<void(Session&)> on_finished_;
  Connection connection_;
  Task sending_;
  std::optional<Operation> operation_;
  std::shared_ptr<Command> command_;
  std::optional<std::uint64_t> output_offset_;
  std::optional<std::uint64_t> input_offset_;
  std::shared_ptr<Session*> self_;  // For a callback that may come after the session has gone.
  bool awaits_start_ = false;
  bool owes_start_ = false;
  bool awaits_end_ = false;
  bool status_due_ = false;
  bool activity_due_ = false;
  bool told_stdout_end_ = false;
  bool answered_ = false;
  bool sandbox_ended_ = false;
  bool finished_ = false;
};

}  // namespace sandglass
