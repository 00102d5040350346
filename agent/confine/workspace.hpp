// /workspace belongs to `runner` on disk. Confined users see it through a mount that swaps `runner` and `agent`, so
// each of the two owns every file that either made: modes, chmod and git's ownership check all just work.
#pragma once

#include <string>

namespace sandglass {

void make_workspace();
// Covers the /workspace in `root`, in the calling thread's mount namespace, with the swapped view.
void show_workspace_as_agents(const std::string& root);

}  // namespace sandglass
