#pragma once

#include "common/base/fd.hpp"

namespace sandglass {

// Serves the API until it is told to stop, and then exits the process, leaving the sandboxes running.
// A supervisor that a CLI started has `ready`, which it closes once it listens. That one also exits when it is idle.
[[noreturn]] void serve(Fd& ready);

}  // namespace sandglass
