// Saving only the memory that changed leans on QEMU's stream format, so it is proved once for each template.
#pragma once

#include "supervisor/keeper/saved_vm.hpp"
#include "supervisor/service/home.hpp"

namespace sandglass {

// For a sandbox whose template exists. The first time, this pauses and resumes a VM of its own.
SavedMemory way_to_save_memory(Home& home, const SandboxRecord& sandbox);

}  // namespace sandglass
