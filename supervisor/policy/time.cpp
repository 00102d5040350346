#include "supervisor/policy/time.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace sandglass {
namespace {

Duration within(Duration asked, std::optional<Duration> cap, const char* setting) {
  if (!cap || asked <= *cap) return asked;
  throw Error(Code::execution_ttl_exceeds_limit,
              fmt::format("a time limit of {} is more than the {} allowed ({} in config.yaml)", to_text(asked),
                          to_text(*cap), setting),
              "/timeout");
}

}  // namespace

Schedule schedule_for(Duration limit, const TimeRules& rules) {
  const auto grace = std::max<Duration>(std::min(rules.deadline_grace, limit / 6), 5s);
  return {limit - std::min(rules.wind_down, limit / 12), limit, limit + grace};
}

Duration time_limit_for(std::optional<Duration> asked, const Policy& policy, const Plan& plan) {
  if (!asked) return std::min(policy.longest_run, plan.longest_run.value_or(policy.longest_run));
  return within(within(*asked, plan.longest_run, "the plan's longest_run"), policy.longest_run, "policy.longest_run");
}

Duration extended_limit(Duration limit, Duration extension, std::optional<Duration> cap) {
  constexpr Duration a_year = 24h * 365;
  return within(limit + extension, cap.value_or(a_year), "the plan's longest_run");
}

bool is_due_to_pause(const Idleness& idleness, Duration idle_pause, const TimeRules& rules) {
  if (idleness.cell_is_running) return idleness.deserted >= rules.leave + rules.leave_for_cell;
  return !idleness.command_is_running && (idleness.unused >= idle_pause || idleness.deserted >= rules.leave);
}

std::optional<Duration> exec_limit_for(std::optional<Duration> asked, std::optional<Duration> usual,
                                       const Policy& policy) {
  if (asked) return within(*asked, policy.longest_exec, "policy.longest_exec");
  return usual ? std::min(*usual, policy.longest_exec.value_or(*usual)) : policy.longest_exec;
}

}  // namespace sandglass
