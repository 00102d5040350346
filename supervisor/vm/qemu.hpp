// One QEMU process, which dies with the thread that starts it.
#pragma once

#include "supervisor/host/process.hpp"
#include "supervisor/vm/files.hpp"
#include "supervisor/vm/monitor.hpp"

namespace sandglass {

class Qemu {
 public:
  enum class Loss : std::uint8_t {
    // The guest powered off, rebooted or panicked.
    guest_stopped,
    // QEMU crashed, was killed, or could not do as told.
    qemu_failed,
    // QEMU has paused the guest because the host failed it, as when its disk is full.
    host_failed,
  };

  struct Handlers {
    // The guest's processors run, and its port may be written to.
    Callback on_running;
    // The guest's serial console and QEMU's own complaints.
    std::function<void(std::string_view)> on_console;
    std::function<void(Loss, const std::string& detail)> on_loss;
  };

  // The files must last until the guest runs.
  Qemu(Loop& loop, const BootPlan& plan, const MachineFiles& files);
  // Before the loop runs, and again when another takes the guest over. Gives our end of the guest's port.
  Fd attend(Handlers handlers);

  pid_t pid() const { return process_.pid(); }
  // Whether someone has stopped the process with a signal.
  bool is_stopped() const;

  Monitor& monitor() { return monitor_; }
  // These two only queue their commands.
  void stop();
  void go_on();
  // Writes the VM's state to a file, with all the memory that is not in a file of its own already.
  void migrate(const Fd& state, OnDone on_done);
  // For a job that a command has just started.
  void await_job(OnDone on_done);
  // Kills the process, and does not wait for its memory to be freed. Only `on_console` is called during or after it.
  void destroy();

 private:
  Qemu(Loop& loop, const BootPlan& plan, const MachineFiles& files, std::pair<Fd, Fd> port, std::pair<Fd, Fd> monitor,
       std::pair<Fd, Fd> console);
  void prepare_migration(const Fd& state);
  void restore(const BootPlan& plan, const MachineFiles& files);
  void finish_job(const std::optional<std::string>& failure);
  void on_migration(const std::string& status);
  void await_migration_end();
  void on_event(const MonitorEvent& event);
  void on_exit();
  bool read_console();
  void watch_console();
  void lose(Loss loss, const std::string& detail);

  Handlers handlers_;
  Process process_;
  Watch exit_watch_;
  Fd port_;
  Monitor monitor_;
  Fd console_;
  Watch console_watch_;
  Task announce_running_;
  bool has_run_;
  OnDone on_done_;
  bool stops_when_migrated_ = false;
  bool stop_is_ours_ = false;
  std::string shutdown_cause_;
  std::string disk_error_;
  bool over_ = false;
};

}  // namespace sandglass
