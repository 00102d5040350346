#pragma once

#include "common/wire/tools.hpp"

namespace sandglass {

// Streams what matches beneath `request.path` to standard output, as common/bundle/entry.hpp describes.
// It writes nothing to the disk, which may be full.
void collect_bundle(const ToolRequest& request);

}  // namespace sandglass
