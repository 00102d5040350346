// Asks for a sandbox to be stopped if its client has left it: an attached one, or one that waits for its source.
// It counts ticks rather than time, so that a supervisor which was itself stopped does not blame the client.
#pragma once

#include "supervisor/policy/time.hpp"
#include "supervisor/service/live_sandbox.hpp"

namespace sandglass {

inline Duration tick_interval(const TimeRules& rules) { return std::min<Duration>(rules.lease / 8, 1s); }

class Attendance {
 public:
  // Once every tick_interval.
  void tick(LiveSandbox& sandbox, const TimeRules& rules);

  // Also once a tick, for a sandbox that runs.
  bool finds_idle(const LiveSandbox& sandbox, const TimeRules& rules);

 private:
  Idleness idleness_;
  std::uint64_t calls_seen_ = 0;
  std::uint32_t ticks_held_ = 0;
  std::uint64_t holds_seen_ = 0;
  Duration unheld_{};
};

}  // namespace sandglass
