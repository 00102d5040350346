#include "supervisor/vm/host_cpu.hpp"

#include <cmath>
#include <fstream>
#include <thread>

#include "common/base/clock.hpp"

namespace sandglass {

std::string cpu_model() {
  static const std::string model = [] {
    std::ifstream processors("/proc/cpuinfo");
    std::string description;
    for (std::string line; std::getline(processors, line) && !line.empty();) {
      if (line.starts_with("model") || line.starts_with("flags") || line.starts_with("Features")) description += line;
    }
    return description;
  }();
  return model;
}

#if defined(__x86_64__)
namespace {

// The closest of several tries, since the thread can be preempted between reading one clock and the other.
std::pair<std::uint64_t, Instant> read_both_clocks() {
  std::pair<std::uint64_t, Instant> best;
  std::uint64_t narrowest = UINT64_MAX;
  for (int attempt = 0; attempt < 100; ++attempt) {
    const auto before = __builtin_ia32_rdtsc();
    const auto now = steady_now();
    const auto width = __builtin_ia32_rdtsc() - before;
    if (width >= narrowest) continue;
    narrowest = width;
    best = {before + width / 2, now};
  }
  return best;
}

}  // namespace

std::uint64_t tsc_khz() {
  const auto [first_count, first_time] = read_both_clocks();
  std::this_thread::sleep_for(100ms);
  const auto [last_count, last_time] = read_both_clocks();
  const std::chrono::duration<double, std::milli> interval = last_time - first_time;
  return std::llround(static_cast<double>(last_count - first_count) / interval.count());
}
#else
std::uint64_t tsc_khz() { return 0; }
#endif

}  // namespace sandglass
