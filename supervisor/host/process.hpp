// Child processes, held by pidfd. They start with default signals and only the descriptors that they are given.
#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <functional>
#include "common/base/fd.hpp"

namespace sandglass {

enum class Lifetime : std::uint8_t {
  // Killed when its Process is destroyed, or by the kernel when the thread that started it ends.
  bound,
  // In a session of its own, and left running.
  independent,
};

struct ProcessSpec {
  std::vector<std::string> argv;
  // The child's number for each of our descriptors. Standard streams that are not listed get /dev/null.
  std::map<int, int> descriptors;
  // "NAME=value" entries. Left out, ours are inherited.
  std::optional<std::vector<std::string>> environment;
  Lifetime lifetime = Lifetime::bound;
  // Runs in the child, which still shares our memory, and may only make system calls. False leaves the cause in errno.
  std::function<bool()> confine;
};

// Looks on PATH and in the sbin folders, unless `name` has a slash.
std::optional<std::string> find_program(const std::string& name);

class Process {
 public:
  // Throws if the program cannot be started.
  explicit Process(const ProcessSpec& spec);
  Process(Process&&) noexcept = default;
  Process& operator=(Process&&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }
  // Becomes readable when the process has ended.
  int pidfd() const { return pidfd_.get(); }
  void signal(int number) const;
  // The exit code, or 128 plus the signal.
  int wait();

 private:
  Lifetime lifetime_;
  pid_t pid_ = 0;
  Fd pidfd_;
  std::optional<int> status_;
};

}  // namespace sandglass
