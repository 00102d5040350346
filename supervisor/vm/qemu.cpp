#include "supervisor/vm/qemu.hpp"

#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <utility>

namespace sandglass {
namespace {

ProcessSpec process_for(const BootPlan& plan, const MachineFiles& files, const Fd& port, const Fd& monitor,
                        const Fd& console) {
  ProcessSpec spec{qemu_arguments(plan.machine, plan.start, files.count(slot::first_layer)),
                   {{STDERR_FILENO, console.get()},
                    {slot::console, console.get()},
                    {slot::monitor, monitor.get()},
                    {slot::port, port.get()}},
                   std::vector<std::string>()};
  for (const auto& [number, file] : files) spec.descriptors[number] = file.get();
  return spec;
}

constexpr std::string_view state_uri = R"({"uri":"fd:state"})";

}  // namespace

Qemu::Qemu(Loop& loop, const BootPlan& plan, const MachineFiles& files, const Fd& port, Handlers handlers)
    : Qemu(loop, plan, files, port, std::move(handlers), make_socket_pair(), make_socket_pair()) {}

Qemu::Qemu(Loop& loop, const BootPlan& plan, const MachineFiles& files, const Fd& port, Handlers handlers,
           std::pair<Fd, Fd> monitor, std::pair<Fd, Fd> console)
    : handlers_(std::move(handlers)),
      process_(process_for(plan, files, port, monitor.second, console.second)),
      exit_watch_(loop, process_.pidfd()),
      monitor_(loop, std::move(monitor.first), [this](const MonitorEvent& event) { on_event(event); }),
      console_(std::move(console.first)),
      console_watch_(loop, console_.get()),
      announce_running_(loop, handlers_.on_running) {
  exit_watch_.when_readable([this] { on_exit(); });
  watch_console();
  if (plan.start == Start::restore) {
    prepare_migration(files.at(slot::state));
    monitor_.execute("migrate-incoming", state_uri);
  } else {
    announce_running_.schedule();
  }
}

bool Qemu::is_stopped() const {
  siginfo_t change{};
  ::waitid(P_PIDFD, static_cast<id_t>(process_.pidfd()), &change, WSTOPPED | WNOHANG | WNOWAIT);
  return change.si_pid != 0;
}

void Qemu::prepare_migration(const Fd& state) {
  monitor_.execute("getfd", R"({"fdname":"state"})", state.get());
  monitor_.execute("migrate-set-capabilities", R"({"capabilities":[{"capability":"x-ignore-shared","state":true},)"
                                               R"({"capability":"events","state":true}]})");
}

void Qemu::save(const Fd& state, Callback on_saved) {
  on_saved_ = std::move(on_saved);
  prepare_migration(state);
  monitor_.execute("migrate", state_uri);
}

void Qemu::destroy() {
  over_ = true;
  process_.signal(SIGKILL);
  process_.wait();
  while (read_console()) {
  }
}

void Qemu::on_event(const MonitorEvent& event) {
  if (over_) return;
  if (event.name == "RESUME") announce_running_.schedule();
  if (event.name == "SHUTDOWN") shutdown_cause_ = event.detail;
  if (event.name == "BLOCK_IO_ERROR") disk_error_ = event.detail;
  if (event.name == "STOP" && !on_saved_)
    lose(Loss::host_failed, disk_error_.empty() ? "an internal error" : disk_error_);
  if (event.name == "ERROR") lose(Loss::qemu_failed, "QEMU refused a command: " + event.detail);
  if (event.name == "MIGRATION" && event.detail == "failed") lose(Loss::qemu_failed, "QEMU could not move its state");
  if (event.name == "MIGRATION" && event.detail == "completed" && on_saved_) on_saved_();
}

void Qemu::on_exit() {
  const int status = process_.wait();
  monitor_.read();
  if (shutdown_cause_.starts_with("guest-")) {
    lose(Loss::guest_stopped, shutdown_cause_ == "guest-shutdown" ? "powered off" : "rebooted or panicked");
  } else if (status > 128 || !shutdown_cause_.empty()) {
    lose(Loss::qemu_failed, "QEMU was killed by a signal");
  } else {
    lose(Loss::qemu_failed, fmt::format("QEMU exited with code {}", status));
  }
}

// Returns whether there was something to read.
bool Qemu::read_console() {
  std::array<char, 16384> buffer{};
  const auto count = ::recv(console_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
  if (count > 0) handlers_.on_console({buffer.data(), static_cast<std::size_t>(count)});
  return count > 0;
}

void Qemu::watch_console() {
  console_watch_.when_readable([this] {
    if (read_console()) watch_console();
  });
}

void Qemu::lose(Loss loss, const std::string& detail) {
  if (!std::exchange(over_, true)) handlers_.on_loss(loss, detail);
}

}  // namespace sandglass
