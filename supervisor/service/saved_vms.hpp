// The folders of saved VMs (keeper/saved_vm.hpp). Each has hard links of its own, so none needs another.
#pragma once

#include "supervisor/keeper/protocol.hpp"
#include "supervisor/service/home.hpp"

namespace sandglass {

// In a sandbox's folder: the saved VM that it is to start from, or is paused in.
constexpr const char* origin_folder = "/origin";

// Its memory counts only if the folder has it.
SavedVm read_saved_vm(const std::string& folder);

struct SavedParts {
  bool memory = true;
  bool index = false;
};
// Makes the folder `to`.
void link_saved_vm(const std::string& from, const std::string& to, SavedParts parts = {});
// For one that is not flushed to disk, and so is refused once the host has restarted.
void mark_unflushed(const std::string& folder);

// Keeps an image and a template in the store for as long as `folder` exists, or until `unpin`.
void pin(const Home& home, const std::string& name, const std::string& folder, const std::string& image_digest,
         const std::string& template_name);
void unpin(const Home& home, const std::string& name);

// What is left of a spec for a sandbox that goes on from its VM. The rest is in the VM, or in the Heritage.
SandboxSpec spec_for_heir(SandboxSpec spec);

// Makes the keeper's base folder. If the sandbox has an origin, the orders then start from that: with its memory if
// that is wanted and fits their plan, and else from its disk, with a notice.
void prepare_base(const Home& home, const SandboxRecord& sandbox, bool with_memory, Orders& orders);
void start_from(const std::string& origin, const std::string& images_directory, bool with_memory, Orders& orders);

}  // namespace sandglass
