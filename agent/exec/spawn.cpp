#include "agent/exec/spawn.hpp"

#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "agent/exec/raw_syscall.hpp"
#include "common/base/error.hpp"
#include "common/base/text.hpp"

namespace sandglass {
namespace {

constexpr int program_slot = 4;
constexpr int witness_slot = 5;

// Everything in this class runs in the child, which may not allocate, lock or touch errno.
class Child {
 public:
  explicit Child(Birth& birth) : birth_(birth) {}

  void run() {
    must(SYS_setsid);
    arrange_descriptors();
    if (birth_.terminal) must(SYS_ioctl, STDIN_FILENO, TIOCSCTTY, 0);
    become_account();
    birth_.stage = Birth::Stage::entering_directory;
    must(SYS_chdir, birth_.directory.c_str());
    birth_.stage = Birth::Stage::executing;
    unblock_signals();
    fail(execute());
  }

 private:
  void fail(long result) {
    birth_.failure = static_cast<int>(-result);
    raw_syscall(SYS_exit, 127);
  }

  template <typename... Arguments>
  void must(long number, Arguments... arguments) {
    if (const long result = raw_syscall(number, arguments...); result < 0) fail(result);
  }

  // The slots are among the first descriptors that the agent opened, so no source can be in one but the program, which
  // is therefore moved first. The rest are closed now, in case the child is stopped while it holds others' pipes.
  void arrange_descriptors() {
    const auto place = [&](int source, int slot, int flags) {
      if (source >= 0 && source != slot) must(SYS_dup3, source, slot, flags);
    };
    place(birth_.program, program_slot, O_CLOEXEC);
    place(birth_.witness, witness_slot, O_CLOEXEC);
    for (int slot = 0; slot < program_slot; ++slot) place(birth_.descriptors[slot], slot, 0);
    must(SYS_close_range, witness_slot + 1, ~0U, 0);
  }

  void become_account() {
    const auto& account = birth_.account;
    must(SYS_setgroups, account.groups.size(), account.groups.data());
    must(SYS_setgid, account.gid);
    must(SYS_setuid, account.uid);
  }

  void unblock_signals() {
    const std::uint64_t none = 0;
    must(SYS_rt_sigprocmask, SIG_SETMASK, &none, 0, sizeof none);
  }

  long execute() const {
    auto* const argv = birth_.raw_argv.data();
    auto* const environment = birth_.raw_environment.data();
    if (birth_.program >= 0) return raw_syscall(SYS_execveat, program_slot, "", argv, environment, AT_EMPTY_PATH);
    long failure = -ENOENT;
    for (const auto& path : birth_.candidates) {
      // A failed execve costs far more than a look.
      if (birth_.candidates.size() > 1 && raw_syscall(SYS_faccessat, AT_FDCWD, path.c_str(), F_OK) < 0) continue;
      failure = raw_syscall(SYS_execve, path.c_str(), argv, environment);
      if (failure != -EACCES) break;
    }
    return failure;
  }

  Birth& birth_;
};

Fd child_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  return Fd(check(::signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK), "listen for children"));
}

}  // namespace

pid_t spawn(Birth& birth, int cgroup) {
  birth.raw_argv = c_strings(birth.argv);
  birth.raw_environment = c_strings(birth.environment);
  clone_args arguments{.flags = CLONE_VM | CLONE_INTO_CGROUP,
                       .exit_signal = SIGCHLD,
                       .stack = reinterpret_cast<std::uintptr_t>(birth.stack.data()),
                       .stack_size = birth.stack.size(),
                       .cgroup = static_cast<std::uint64_t>(cgroup)};
  const long pid = raw_clone3(arguments, [](void* context) { Child(*static_cast<Birth*>(context)).run(); }, &birth);
  if (pid < 0) throw_errno("start a process", {}, static_cast<int>(-pid));
  return static_cast<pid_t>(pid);
}

Reaper::Reaper(Loop& loop) : signals_(child_signals()), watch_(loop, signals_.get()), more_(loop, [this] { reap(); }) {
  more_.schedule();
}

void Reaper::reap() {
  signalfd_siginfo signal{};
  std::ignore = ::read(signals_.get(), &signal, sizeof signal);
  // A fork bomb makes orphans without end, and heartbeats must get a turn.
  for (int turn = 0; turn < 64; ++turn) {
    int status = 0;
    rusage use{};
    const pid_t pid = ::wait4(-1, &status, WNOHANG | __WALL, &use);
    if (pid <= 0) {
      watch_.when_readable([this] { reap(); });
      return;
    }
    if (const auto child = expected_.extract(pid)) child.mapped()(status, use);
  }
  more_.schedule();
}

}  // namespace sandglass
