// What an image does when it boots, such as starting Docker: the programs in /etc/sandglass/start.d, by name, as root.
#pragma once

#include "agent/exec/launch.hpp"

namespace sandglass {

// Waits for each, and throws if one fails. Their output goes to the console, and what they leave running stays.
void run_start_scripts(Executor& executor);

}  // namespace sandglass
