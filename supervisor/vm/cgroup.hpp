// Holds each keeper and its QEMU to the size of their VM, in a cgroup beneath the one that SANDGLASS_CGROUP names.
#pragma once

#include <optional>
#include <string>

#include "supervisor/spec/config.hpp"

namespace sandglass {

// That cgroup, with its controllers turned on for its children. Throws if it is named and cannot be used.
std::optional<std::string> delegated_cgroup();
// Moves the calling process into a new child of it.
void enter_own_cgroup(const std::string& parent, const Size& size);
void remove_empty_cgroups();

}  // namespace sandglass
