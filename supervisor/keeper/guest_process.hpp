// Our end of a process in the guest. It holds the agent to the order of frames, and to the time limit by our own clock.
#pragma once

#include "supervisor/keeper/guest.hpp"
#include "supervisor/keeper/saved_vm.hpp"

namespace sandglass {

class GuestProcess : public Stream {
 public:
  // Only `on_result` is required. It is called exactly once, and before `on_closed`.
  struct Handlers {
    std::function<void(const CommandResult&)> on_result;
    // The owner calls `consumed` as it passes the data on. Without this handler, output is dropped.
    std::function<void(const Frame&)> on_output;
    Callback on_started;
    Callback on_stdout_end;
    // All queued input has been sent.
    Callback on_input_sent;
    // The process has been told to stop.
    Callback on_stopping;
    Callback on_closed;
  };

  static std::shared_ptr<GuestProcess> start(Guest& guest, CommandSpec spec, Handlers handlers);
  // One that an earlier keeper started. Without `saved`, it is over and no handler is called.
  static std::shared_ptr<GuestProcess> take_over(Guest& guest, const std::optional<SavedProcess>& saved, bool reported,
                                                 Handlers handlers);
  GuestProcess(Loop& loop, Handlers handlers) : handlers_(std::move(handlers)), timer_(loop) {}

  // In the guest. Known once it has confirmed its start.
  std::optional<std::uint32_t> pid() const { return pid_; }
  void write(std::string_view input);
  void finish_input();
  bool input_is_queued() const { return !input_.empty(); }

  void control(const Control& control);
  // `reason` is `cancelled` or `timeout`.
  void stop(CommandEnd reason);
  // Kills it if it still runs. No handler is called after this.
  void abandon();
  // While the guest is quiet.
  std::optional<SavedProcess> saved() const;

 private:
  void on_frame(const Frame& frame) override;
  void on_room() override;
  void on_close() override;

  void limit_time(std::optional<Duration> limit);
  void expect_stop(CommandEnd reason);
  void report(const CommandResult& result);
  void tell(const Callback& handler) const;

  Handlers handlers_;
  Timer timer_;
  std::optional<Instant> due_at_;
  ByteQueue input_;
  std::optional<CommandEnd> stopped_for_;
  std::optional<std::uint32_t> pid_;
  bool input_ends_ = false;
  bool started_ = false;
  bool reported_ = false;
  bool abandoned_ = false;
};

}  // namespace sandglass
