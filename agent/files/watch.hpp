#pragma once

#include "common/wire/tools.hpp"

namespace sandglass {

// Writes a FileEvent for each change to a file or in a folder, until it is gone. The first is `ready`.
void watch_files(const ToolRequest& request);

}  // namespace sandglass
