// A run file's `services` and `container`, which are carried out as set-up steps by the image's Docker.
#pragma once

#include "supervisor/spec/sandbox_spec.hpp"

namespace sandglass {

// Throws an Error whose subject is the JSON pointer of what is wrong.
void check_containers(const SandboxSpec& spec);
// Replaces the two keys with steps around the set-up.
void expand_containers(SandboxSpec& spec);

}  // namespace sandglass
