#pragma once

#include <string>

#include "common/base/fd.hpp"

namespace sandglass {

// Shakes hands on the connected socket, and verifies that the peer is `host` by the system's authorities, or those in
// SSL_CERT_FILE. Gives a socket for the plain bytes, which a thread carries until either side closes.
Fd speak_tls(Fd socket, const std::string& host);

}  // namespace sandglass
