// Unpacks an archive that nobody trusts.
#pragma once

#include "common/base/fd.hpp"

namespace sandglass {

// Reads a tar archive and makes its files, folders and links beneath `directory`, replacing files of the same name.
// It follows no link, old or new, and refuses a name that leads elsewhere. Special files and mode bits are left out.
void unpack_tar(int input, int directory);

// The same for an archive that `produce` pushes. SIGPIPE must be ignored.
void unpack_tar(const std::function<void(const ByteSink&)>& produce, int directory);

}  // namespace sandglass
