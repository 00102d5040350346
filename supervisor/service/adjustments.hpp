// Changes to a sandbox that runs. Each returns once its record shows the change.
#pragma once

#include "supervisor/service/commands.hpp"
#include "supervisor/service/home.hpp"

namespace sandglass {

// Counted from now, so it may shorten the time limit.
void set_time_left(const std::shared_ptr<LiveSandbox>& sandbox, Duration left, const Plan& plan, Caller caller);
// Gives the policy as it is recorded.
NetworkPolicy set_network(const std::shared_ptr<LiveSandbox>& sandbox, const NetworkPolicy& policy, Caller caller);
// Whether the preview of a port, or of every port, needs no token.
void set_public(Home& home, LiveSandbox& sandbox, std::optional<std::uint16_t> port, bool is_public);

}  // namespace sandglass
