#include "supervisor/vm/qemu.hpp"

#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <utility>
#include "supervisor/vm/changed_memory.hpp"
#include "supervisor/vm/jail.hpp"

namespace sandglass {
namespace {

Process start_qemu(const BootPlan& plan, const MachineFiles& files, Fd port, Fd monitor, Fd console) {
  ProcessSpec spec{qemu_arguments(plan.machine, plan.start, files.layers()),
                   {{STDERR_FILENO, console.get()},
                    {slot::console, console.get()},
                    {slot::monitor, monitor.get()},
                    {slot::port, port.get()}},
                   std::vector<std::string>()};
  for (const auto& [number, file] : files.slots) spec.descriptors[number] = file.get();
  std::optional<Jail> jail;
  if (const auto program = find_program(spec.argv[0]); program && plan.jailed) {
    jail.emplace(*program, files.slots);
    spec.confine = [&] { return jail->enter(); };
  }
  return Process(spec);
}

constexpr std::string_view state_uri = R"({"uri":"fd:state"})";

}  // namespace

Qemu::Qemu(Loop& loop, const BootPlan& plan, const MachineFiles& files)
    : Qemu(loop, plan, files, make_socket_pair(), make_socket_pair(), make_socket_pair()) {}

Qemu::Qemu(Loop& loop, const BootPlan& plan, const MachineFiles& files, std::pair<Fd, Fd> port,
           std::pair<Fd, Fd> monitor, std::pair<Fd, Fd> console)
    : process_(start_qemu(plan, files, std::move(port.second), std::move(monitor.second), std::move(console.second))),
      exit_watch_(loop, process_.pidfd()),
      port_(std::move(port.first)),
      monitor_(loop, std::move(monitor.first), [this](const MonitorEvent& event) { on_event(event); }),
      console_(std::move(console.first)),
      console_watch_(loop, console_.get()),
      announce_running_(loop, [this] { handlers_.on_running(); }),
      has_run_(!is_incoming(plan.start)) {
  exit_watch_.when_readable([this] { on_exit(); });
  watch_console();
  if (is_incoming(plan.start)) restore(plan, files);
}

Fd Qemu::attend(Handlers handlers) {
  handlers_ = std::move(handlers);
  if (has_run_) announce_running_.schedule();
  return duplicate(port_.get());
}

// The pages come first, since the devices check their queues in memory as they load.
void Qemu::restore(const BootPlan& plan, const MachineFiles& files) {
  stops_when_migrated_ = plan.start == Start::migrate;
  prepare_migration(files.at(slot::state));
  if (!files.pages) {
    monitor_.execute("migrate-incoming", state_uri);
    return;
  }
  monitor_.then([this, &files, size = plan.machine.size.memory](const std::optional<std::string>& failure) {
    try {
      if (failure) throw Error(Code::internal, "QEMU refused a command: " + *failure);
      ChangedMemory(pid(), files.at(slot::memory), size).load(files.pages);
      monitor_.execute("migrate-incoming", state_uri);
    } catch (const Error& error) {
      lose(Loss::qemu_failed, error.what());
    }
  });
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

void Qemu::stop() {
  stop_is_ours_ = true;
  monitor_.execute("stop");
}

void Qemu::go_on() { monitor_.execute("cont"); }

void Qemu::migrate(const Fd& state, OnDone on_done) {
  stop_is_ours_ = true;
  prepare_migration(state);
  monitor_.execute("migrate-set-parameters", R"({"max-bandwidth":1099511627776})");
  monitor_.execute("migrate", state_uri);
  await_job(std::move(on_done));
}

void Qemu::await_job(OnDone on_done) {
  on_done_ = std::move(on_done);
  monitor_.then([this](const std::optional<std::string>& failure) {
    if (failure) finish_job(failure);
  });
}

void Qemu::finish_job(const std::optional<std::string>& failure) {
  if (const auto on_done = std::exchange(on_done_, nullptr)) on_done(failure);
}

void Qemu::destroy() {
  over_ = true;
  process_.signal(SIGKILL);
  while (read_console()) {
  }
}

void Qemu::on_event(const MonitorEvent& event) {
  if (over_) return;
  if (event.name == "RESUME") stop_is_ours_ = false;
  if (event.name == "RESUME" && !std::exchange(has_run_, true)) announce_running_.schedule();
  if (event.name == "SHUTDOWN") shutdown_cause_ = event.detail;
  if (event.name == "BLOCK_IO_ERROR") disk_error_ = event.detail;
  if (event.name == "STOP" && !stop_is_ours_)
    lose(Loss::host_failed, disk_error_.empty() ? "an internal error" : disk_error_);
  if (event.name == "ERROR") lose(Loss::qemu_failed, "QEMU refused a command: " + event.detail);
  if (event.name == "MIGRATION") on_migration(event.detail);
  if (event.name == "BLOCK_JOB_COMPLETED")
    finish_job(event.detail.empty() ? std::nullopt : std::optional(event.detail));
}

void Qemu::on_migration(const std::string& status) {
  constexpr const char* failure = "QEMU could not move its state";
  if (status == "failed") on_done_ ? finish_job(failure) : lose(Loss::qemu_failed, failure);
  if (status != "completed") return;
  if (std::exchange(stops_when_migrated_, false)) go_on();
  if (on_done_) await_migration_end();
}

// QEMU reports a migration as completed a moment before it would let the guest go on, and no event marks that moment.
void Qemu::await_migration_end() {
  monitor_.execute("query-status");
  monitor_.then([this](const std::optional<std::string>& failure) {
    !failure&& monitor_.status() == "finish-migrate" ? await_migration_end() : finish_job(failure);
  });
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
