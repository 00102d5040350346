#pragma once

#include "common/wire/tools.hpp"

namespace sandglass {

// The tool that joins its standard streams to a port on the guest's loopback.
void connect_to_port(const ToolRequest& request);

}  // namespace sandglass
