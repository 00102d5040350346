// A seccomp filter that closes the usual ways up: mounts, namespaces, bpf, modules, keyrings and their like.
#pragma once

#include <cstdint>
#include <span>

namespace sandglass {

// A filter cannot see clone3's flags. Reported as missing, it makes libraries fall back to clone, whose flags it can.
// Whoever allows it must rule out user namespaces in another way.
enum class Clone3 : std::uint8_t { missing, allowed };

// Binds the calling thread and all that it starts, and forbids them new privileges. Calls fail with EPERM.
void load_syscall_filter(Clone3 clone3, std::span<const char* const> also_denied = {});

// Nothing that the calling thread executes from now on can gain a capability. Needs CAP_SETPCAP.
void drop_bounding_capabilities();

}  // namespace sandglass
