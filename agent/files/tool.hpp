// The agent's program, started again to be one of its tools (common/wire/tools.hpp).
#pragma once

namespace sandglass {

// Its argv[0]. The request is on descriptor 3.
constexpr const char* tool_program_name = "sandglass-tool";

int run_tool();

}  // namespace sandglass
