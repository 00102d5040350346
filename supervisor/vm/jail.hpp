// Holds a QEMU that its guest has taken over. It may be the same user as the supervisor and every other VM.
//
// Landlock lets it read the system's programs and libraries, and reopen its own files as they were opened for it. A
// seccomp filter closes what Landlock leaves open: sockets, signals, and changing a file without writing to it.
#pragma once

#include <map>
#include <string>

#include "common/base/fd.hpp"

namespace sandglass {

// 0 if this kernel has no Landlock, or has it turned off.
int landlock_version();

class Jail {
 public:
  Jail(const std::string& program, const std::map<int, Fd>& files);
  // Binds the calling process. It only makes system calls.
  bool enter() const;

 private:
  Fd ruleset_;
  std::string filter_;
};

}  // namespace sandglass
