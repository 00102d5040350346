// Unix sockets named by a folder and a file name, so that the folder's path may be of any length.
#pragma once

#include <string>

#include "common/base/fd.hpp"

namespace sandglass {

// Replaces any file of that name: the caller holds the lock that makes it the only listener.
Fd listen_unix(const std::string& directory, const std::string& name);
// Gives an empty Fd if nothing listens there.
Fd connect_unix(const std::string& directory, const std::string& name);

}  // namespace sandglass
