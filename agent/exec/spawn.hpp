// Starts a process without copying the agent and without waiting for it.
//
// The child shares our memory until it executes, as after vfork, but we do not stop for it: a workload could hold it
// there, with a signal or a hung filesystem. It says why it failed by writing to its Birth.
#pragma once

#include <sys/resource.h>

#include <atomic>
#include <map>
#include <memory>

#include "agent/confine/accounts.hpp"
#include "common/base/fd.hpp"
#include "common/base/loop.hpp"

namespace sandglass {

// Must stay in place, unchanged, until the child has been reaped.
struct Birth {
  enum class Stage : std::uint8_t { setting_up, entering_directory, executing };

  std::vector<std::string> argv;
  std::vector<std::string> environment;
  // The paths to try, in order. Ignored if there is a `program`.
  std::vector<std::string> candidates;
  std::string directory;
  Account account;
  // Become the child's descriptors 0 to 3. -1 for none.
  std::array<int, 4> descriptors{-1, -1, -1, -1};
  int program = -1;
  // Stays open in the child until it has executed or died.
  int witness = -1;
  bool terminal = false;

  std::atomic<Stage> stage = Stage::setting_up;
  std::atomic<int> failure = 0;

  std::vector<char*> raw_argv;
  std::vector<char*> raw_environment;
  alignas(16) std::array<char, 8192> stack;
};

// The child inherits the calling thread's confinement.
pid_t spawn(Birth& birth, int cgroup);

// Reaps every child, orphans included.
class Reaper {
 public:
  using OnExit = std::function<void(int status, const rusage&)>;

  explicit Reaper(Loop& loop);

  void expect(pid_t pid, OnExit on_exit) { expected_.emplace(pid, std::move(on_exit)); }

 private:
  void reap();

  Fd signals_;
  Watch watch_;
  Task more_;
  std::map<pid_t, OnExit> expected_;
};

}  // namespace sandglass
