#pragma once

#include <optional>
#include <string>

#include "common/base/fd.hpp"

namespace sandglass {

struct ServeOptions {
  std::optional<std::string> listen;  // HOST:PORT, besides the home's socket.
  bool behind_proxy = false;
  std::optional<std::string> metrics;  // HOST:PORT, for /metrics and /health alone.
};

// Serves the API until it is told to stop, and then exits the process, leaving the sandboxes running.
// A supervisor that a CLI started has `ready`, which it closes once it listens. That one also exits when it is idle.
[[noreturn]] void serve(const ServeOptions& options, Fd& ready);

}  // namespace sandglass
