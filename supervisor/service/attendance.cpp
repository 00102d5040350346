#include "supervisor/service/attendance.hpp"

#include <utility>

namespace sandglass {

void Attendance::tick(LiveSandbox& sandbox, const TimeRules& rules) {
  const char* grievance = sandbox.look([&](const LiveSandbox::State& state) -> const char* {
    const bool was_held = std::exchange(holds_seen_, state.holds_begun) != state.holds_begun;
    unheld_ = was_held || state.holds_begun > state.holds_ended ? 0s : unheld_ + tick_interval(rules);
    if (state.record.attached && unheld_ > rules.lease / 2) return "the client that started it has gone";
    return state.awaits_source && unheld_ > rules.first_contact ? "the source was never uploaded" : nullptr;
  });
  if (grievance != nullptr) sandbox.request_stop({SandboxEnd::cancelled, Fault::none, grievance});
}

}  // namespace sandglass
