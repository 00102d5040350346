// The operator's own programs. They get users' text only in variables and on standard input, never as arguments.
#pragma once

#include "supervisor/service/live_sandbox.hpp"

namespace sandglass {

// Asks secret_command. Throws if there is none, or it has no such secret.
std::string project_secret(const Config& config, const std::string& account, const std::string& project,
                           const std::string& name);

// Gives alert_command, if there is one, this JSON object. Throws if that fails.
void send_alert(const Config& config, const std::string& alert);
// Tells it that the sandbox's second boot has failed too.
void alert_boot_failed(const Config& config, const LiveSandbox& sandbox, const std::string& message);

}  // namespace sandglass
