#pragma once

#include "common/base/fd.hpp"

namespace sandglass {

// The first number after `label` in a small file that the kernel writes, or 0. The file can stay open between calls.
std::uint64_t read_counter(const Fd& file, std::string_view label = {});

}  // namespace sandglass
