// What root does to the workspace between the steps of a run.
#pragma once

#include "common/wire/tools.hpp"

namespace sandglass {

// Gives `runner`, and thereby `agent`, what root has made in the workspace.
void adopt_roots_files(const ToolRequest& request);
// Copies the workspace to /source, which only `runner` can enter.
void seal_source(const ToolRequest& request);

}  // namespace sandglass
