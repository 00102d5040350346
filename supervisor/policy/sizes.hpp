// Rules about the size of a VM.
#pragma once

#include "supervisor/spec/config.hpp"

namespace sandglass {

struct Allocation {
  std::string size_class;  // "custom" if it is none of the classes.
  Size size;
};

// What a request gets, which may be more than it asked for. Throws if it cannot be had.
Allocation allocate(const std::optional<SizeRequest>& request, const Config& config);

}  // namespace sandglass
