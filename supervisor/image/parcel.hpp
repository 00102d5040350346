// An image as one stream of bytes, for another host: the size of a header in 8 little-endian bytes, the header in
// MessagePack, and the root filesystem, all compressed with zstd.
#pragma once

#include "supervisor/host/compression.hpp"
#include "supervisor/image/store.hpp"

namespace sandglass {

// It is in the name under which a parcel is kept.
constexpr int parcel_format = 1;

ByteSource parcel_of(const ImageStore& store, const Image& image, const Progress& progress);

// Adds the image, unless the store has it by the time its turn comes. Throws, and adds nothing, unless the content has
// that digest. No name is moved.
Image add_parcel(const ImageStore& store, const std::string& digest, const ByteSource& parcel,
                 const Progress& progress);

}  // namespace sandglass
