// A distribution's kernel package, in the form in which a guest boots it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "supervisor/image/recipe.hpp"

namespace sandglass {

// The modules that the agent needs before it has a root filesystem.
std::vector<std::string> boot_modules();

// The ELF file inside an x86 bzImage. QEMU boots it through PVH, which spares the guest the decompression.
std::string unpack_kernel(std::string_view bz_image);

// An arm64 kernel, which some distributions compress.
std::string unpack_arm_kernel(std::string_view image);

// A file of a kernel's folder, which may have come from a guest: no path or link leads out of it.
std::string read_beneath(const std::string& folder, const std::string& path);

// The `wanted` modules and those that they depend on, uncompressed, from a folder that depmod has indexed. They are
// named NNN-name.ko in an order in which they load. Built-in ones are left out; one that the kernel lacks is an error.
std::vector<NamedFile> collect_modules(const std::string& folder, const std::vector<std::string>& wanted);

}  // namespace sandglass
