// What a sandbox is doing, and what it has used.
#pragma once

#include "supervisor/log/usage_log.hpp"
#include "supervisor/service/commands.hpp"

namespace sandglass {

// Oldest first, in both.
std::vector<RunningCommand> running_commands(const std::shared_ptr<LiveSandbox>& sandbox, Caller caller);
std::vector<UsageSample> usage_history(const LiveSandbox& sandbox);

}  // namespace sandglass
