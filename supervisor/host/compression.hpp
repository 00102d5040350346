// Streams of bytes in zstd's format. Each function gives a source that draws on `source` whenever it is read.
#pragma once

#include "common/base/fd.hpp"

namespace sandglass {

using ByteSource = std::function<void(const ByteSink&)>;

ByteSource compressed(ByteSource source);
// Throws if the stream is damaged or cut short.
ByteSource decompressed(ByteSource source);

}  // namespace sandglass
