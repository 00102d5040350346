#include "agent/heartbeat/usage.hpp"

#include <sys/statfs.h>
#include <sys/sysinfo.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "agent/heartbeat/kernel_counter.hpp"

namespace sandglass {
namespace {

struct statfs root_filesystem() {
  struct statfs status{};
  ::statfs("/", &status);
  return status;
}

}  // namespace

Usage UsageSampler::sample() {
  static const int cores = ::get_nprocs();
  const std::chrono::microseconds busy(read_counter(cpu_, "usage_usec"));
  const auto now = steady_now();
  const std::chrono::duration<double> interval = now - std::exchange(sampled_at_, now);
  const double share = (busy - std::exchange(busy_, busy)) / interval / cores;
  const auto memory = read_counter(memory_, "MemTotal:") * 1024;
  const auto space = root_filesystem();
  const auto block = static_cast<std::uint64_t>(space.f_bsize);
  return {std::round(std::clamp(share, 0.0, 1.0) * 100),
          {memory - read_counter(memory_, "MemAvailable:") * 1024},
          {memory},
          {(space.f_blocks - space.f_bfree) * block},
          {space.f_blocks * block}};
}

// A write fails somewhat before the last block is taken.
bool disk_is_full() {
  const auto space = root_filesystem();
  return ByteSize{space.f_bavail * static_cast<std::uint64_t>(space.f_bsize)} < 8_MiB || space.f_ffree == 0;
}

}  // namespace sandglass
