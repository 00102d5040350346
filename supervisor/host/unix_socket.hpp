// Unix sockets named by a folder and a file name, so that the folder's path may be of any length.
#pragma once

#include <string>

#include <vector>
#include "common/base/fd.hpp"

namespace sandglass {

// Replaces any file of that name: the caller holds the lock that makes it the only listener.
Fd listen_unix(const std::string& directory, const std::string& name);
// Gives an empty Fd if nothing listens there.
Fd connect_unix(const std::string& directory, const std::string& name);

// For a short message that the socket has room for. A peer that has gone is no error.
void send_with_descriptors(int socket, std::string_view bytes, std::span<const int> descriptors);
// Waits for such a message. Gives none at the end of the stream.
std::vector<Fd> receive_with_descriptors(int socket, std::span<char> bytes);

}  // namespace sandglass
