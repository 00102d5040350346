#pragma once

#include "supervisor/api/call.hpp"

namespace sandglass {

// Starts or attaches to a command, and replies with its output: in frames as it comes, or in JSON at its end.
void reply_with_output(const Call& call, const KeeperRequest& request);

}  // namespace sandglass
