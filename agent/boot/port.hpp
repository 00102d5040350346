// Devices appear some time after their drivers are loaded.
#pragma once

#include "common/base/fd.hpp"

namespace sandglass {

// Tries until `attempt` gives a descriptor. Throws, naming `what`, after a minute.
Fd wait_for(std::string_view what, const std::function<Fd()>& attempt);

// The virtio-serial port to the keeper, once the keeper is at its other end.
Fd open_port();

}  // namespace sandglass
