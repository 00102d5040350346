// What has happened since this supervisor started, for its metrics. Any thread may call.
#pragma once

#include <array>
#include <map>
#include <mutex>

#include "supervisor/spec/records.hpp"

namespace sandglass {

class Counters {
 public:
  static constexpr std::array<Duration, 9> start_bounds{25ms, 100ms, 250ms, 1s, 2500ms, 10s, 30s, 2min, 10min};

  struct Counts {
    std::map<std::pair<SandboxEnd, Fault>, std::uint64_t> endings;
    std::array<std::uint64_t, start_bounds.size()> starts_within{};
    std::uint64_t starts = 0;
    Duration start_time{};
  };

  void count_start(Duration time) {
    const std::scoped_lock lock(mutex_);
    for (std::size_t each = 0; each < start_bounds.size(); ++each)
      counts_.starts_within[each] += time <= start_bounds[each] ? 1 : 0;
    ++counts_.starts;
    counts_.start_time += time;
  }
  void count_ending(SandboxEnd reason, Fault fault) {
    const std::scoped_lock lock(mutex_);
    ++counts_.endings[{reason, fault}];
  }
  Counts counts() const {
    const std::scoped_lock lock(mutex_);
    return counts_;
  }

 private:
  mutable std::mutex mutex_;
  Counts counts_;
};

}  // namespace sandglass
