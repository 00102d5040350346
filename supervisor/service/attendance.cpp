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

// A client is whoever holds the log. The request that made the sandbox holds it too, but not for two ticks.
bool Attendance::finds_idle(const LiveSandbox& sandbox, const TimeRules& rules) {
  return sandbox.look([&](const LiveSandbox::State& state) {
    const auto& record = state.record;
    if (!record.idle_pause || record.progress.state != SandboxState::running || state.pausing) return false;
    const bool is_held = state.holds_begun > state.holds_ended;
    const bool is_called =
        std::exchange(calls_seen_, state.calls_begun) != state.calls_begun || state.calls_begun > state.calls_ended;
    idleness_.cell_is_running = record.activity.cell_is_running;
    idleness_.command_is_running = record.activity.current_command.has_value();
    const bool is_busy = is_called || (idleness_.command_is_running && !idleness_.cell_is_running);
    ticks_held_ += is_held ? 1 : 0;
    idleness_.unused = is_called || idleness_.command_is_running ? 0s : idleness_.unused + tick_interval(rules);
    if (ticks_held_ > 1)
      idleness_.deserted = is_held || is_busy ? 0s : idleness_.deserted.value_or(0s) + tick_interval(rules);
    if (!is_due_to_pause(idleness_, *record.idle_pause, rules)) return false;
    idleness_ = {};
    return true;
  });
}

}  // namespace sandglass
