#include "agent/boot/port.hpp"

#include <poll.h>

#include <thread>

#include "common/base/files.hpp"
#include "common/base/text.hpp"
#include "common/wire/messages.hpp"

namespace sandglass {
namespace {

// The port's number varies, and its node can exist before it opens.
Fd try_port() {
  const Fd ports = open_file("/sys/class/virtio-ports", O_RDONLY | O_DIRECTORY);
  for (const auto& node : list_directory(ports.get())) {
    if (trim(read_file_if_present(node + "/name", ports.get()).value_or("")) != port_name) continue;
    Fd port(::open(("/dev/" + node).c_str(), O_RDWR | O_CLOEXEC));
    pollfd state{.fd = port.get()};
    if (port && ::poll(&state, 1, 0) == 0) return port;
  }
  return {};
}

}  // namespace

Fd wait_for(std::string_view what, const std::function<Fd()>& attempt) {
  for (const auto start = steady_now(); elapsed_since(start) < 1min; std::this_thread::sleep_for(2ms)) {
    if (Fd found = attempt()) return found;
  }
  throw_errno("find", what, ENODEV);
}

Fd open_port() { return wait_for("the keeper's port", try_port); }

}  // namespace sandglass
