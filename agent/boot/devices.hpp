// Devices appear some time after their drivers are loaded, and in any order. These wait, and throw after a minute.
#pragma once

#include "common/base/fd.hpp"

namespace sandglass {

// For reading, past the cache.
Fd open_disk(std::string_view serial);

// The virtio-serial port to the keeper, once the keeper is at its other end.
Fd open_port();

}  // namespace sandglass
