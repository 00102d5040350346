#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "supervisor/image/recipe.hpp"

namespace sandglass {

// An uncompressed cpio archive of /init, /dev/console and /modules. The same arguments give the same bytes.
std::string make_initramfs(std::string_view agent, const std::vector<NamedFile>& modules);
// The agent that it was made with.
std::string agent_in(std::string_view initramfs);

}  // namespace sandglass
