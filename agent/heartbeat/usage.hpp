// What the guest is using.
#pragma once

#include "common/base/fd.hpp"
#include "common/wire/messages.hpp"

namespace sandglass {

class UsageSampler {
 public:
  Usage sample();

 private:
  Fd memory_ = open_file("/proc/meminfo", O_RDONLY);
  Fd cpu_ = open_file("/sys/fs/cgroup/cpu.stat", O_RDONLY);
  std::chrono::microseconds busy_{};
  Instant sampled_at_ = steady_now();
};

bool disk_is_full();

}  // namespace sandglass
