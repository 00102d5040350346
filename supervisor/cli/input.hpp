#pragma once

#include "supervisor/cli/api.hpp"

namespace sandglass {

// Sends `fd` to the standard input of the command at `path`, until either ends.
void send_input(Api& api, const std::string& path, int fd);

}  // namespace sandglass
