#include "supervisor/host/process.hpp"

#include <linux/close_range.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>

#include <poll.h>
#include "common/base/error.hpp"
#include "common/base/text.hpp"

namespace sandglass {
namespace {

// What the child needs. It shares our memory until it executes, so it allocates nothing.
struct Birth {
  std::string program;
  std::vector<char*> argv;
  char* const* environment;
  std::vector<std::pair<int, Fd>> descriptors;
  Lifetime lifetime;
  const std::function<bool()>& confine;
  pid_t parent = ::getpid();
  int failure = 0;
};

[[noreturn]] void give_up(Birth& birth) {
  birth.failure = errno;
  ::_exit(127);
}

[[noreturn]] void become_program(Birth& birth) {
  for (int number = 1; number < NSIG; ++number) std::signal(number, SIG_DFL);
  ::setsid();
  if (birth.lifetime == Lifetime::bound) {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (::getppid() != birth.parent) ::_exit(127);
  }
  if (birth.confine && !birth.confine()) give_up(birth);
  ::syscall(SYS_close_range, 0, ~0U, CLOSE_RANGE_CLOEXEC);
  for (const auto& [number, source] : birth.descriptors) ::dup2(source.get(), number);
  sigset_t none;
  sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
  ::execve(birth.program.c_str(), birth.argv.data(), birth.environment);
  give_up(birth);
}

// posix_spawn cannot confine a child.
// NOLINTBEGIN(bugprone-unsafe-functions,clang-analyzer-*)
[[gnu::noinline]] pid_t bear(Birth& birth) {
  const pid_t child = ::vfork();
  if (child == 0) become_program(birth);
  return child;
}
// NOLINTEND(bugprone-unsafe-functions,clang-analyzer-*)

// Copies above every number that the child will use, so that no dup2 overwrites a later source.
std::vector<std::pair<int, Fd>> stage_descriptors(std::map<int, int> wanted) {
  const Fd null = open_file("/dev/null", O_RDWR);
  for (const int standard : {0, 1, 2}) wanted.emplace(standard, null.get());
  const int above = wanted.rbegin()->first + 1;
  std::vector<std::pair<int, Fd>> staged;
  staged.reserve(wanted.size());
  for (const auto& [number, source] : wanted) {
    staged.emplace_back(number, Fd(check(::fcntl(source, F_DUPFD_CLOEXEC, above), "duplicate a descriptor")));
  }
  return staged;
}

}  // namespace

std::optional<std::string> find_program(const std::string& name) {
  if (name.find('/') != std::string::npos) return name;
  const char* path = std::getenv("PATH");
  const auto folders = std::string(path == nullptr ? "/usr/bin:/bin" : path) + ":/usr/sbin:/sbin";
  for (const auto folder : split(folders, ':')) {
    auto candidate = std::string(folder) + "/" + name;
    if (folder.starts_with('/') && ::access(candidate.c_str(), X_OK) == 0) return candidate;
  }
  return std::nullopt;
}

Process::Process(const ProcessSpec& spec) : lifetime_(spec.lifetime) {
  const auto program = find_program(spec.argv.at(0));
  if (!program) throw Error(Code::unavailable, spec.argv[0] + " is not installed; `sandglass doctor` has the remedy");
  const auto environment = spec.environment ? c_strings(*spec.environment) : std::vector<char*>();
  Birth birth{*program,
              c_strings(spec.argv),
              spec.environment ? environment.data() : environ,
              stage_descriptors(spec.descriptors),
              spec.lifetime,
              spec.confine};
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  pid_ = bear(birth);
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  check(pid_, "start", *program);
  birth.descriptors.clear();  // So there is room for one more.
  pidfd_.reset(static_cast<int>(::syscall(SYS_pidfd_open, pid_, 0)));
  if (!pidfd_) {
    const int cause = errno;
    ::kill(pid_, SIGKILL);
    ::waitpid(pid_, nullptr, 0);
    throw_errno("start", *program, cause);
  }
  if (birth.failure != 0) {
    wait();
    throw_errno("start", *program, birth.failure);
  }
}

Process::~Process() {
  if (!pidfd_ || lifetime_ == Lifetime::independent) return;
  signal(SIGKILL);
  wait();
}

void Process::signal(int number) const { ::syscall(SYS_pidfd_send_signal, pidfd_.get(), number, nullptr, 0); }

int Process::wait() {
  if (!status_) {
    pollfd exit{pidfd_.get(), POLLIN};  // An event loop makes the pidfd non-blocking, and then waitid does not wait.
    TEMP_FAILURE_RETRY(::poll(&exit, 1, -1));
    siginfo_t ending{};
    TEMP_FAILURE_RETRY(::waitid(P_PIDFD, static_cast<id_t>(pidfd_.get()), &ending, WEXITED));
    status_ = ending.si_status + (ending.si_code == CLD_EXITED ? 0 : 128);
  }
  return *status_;
}

}  // namespace sandglass
