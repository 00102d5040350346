#pragma once

#include "common/base/fd.hpp"

namespace sandglass {

// The socket that systemd listens on for this process, if there is one. It stays open while the service restarts, so
// clients wait rather than fail.
Fd listener_from_systemd();

}  // namespace sandglass
