#include "agent/boot/devices.hpp"

#include <poll.h>

#include <thread>

#include "common/base/files.hpp"
#include "common/base/text.hpp"
#include "common/wire/messages.hpp"

namespace sandglass {
namespace {

// The first device of a class whose `attribute` is `value`, and whose node opens and has something at its other end.
Fd wait_for(const char* device_class, const char* attribute, std::string_view value, int flags) {
  const Fd devices = open_file(std::string("/sys/class/") + device_class, O_RDONLY | O_DIRECTORY);
  for (const auto start = steady_now(); elapsed_since(start) < 1min; std::this_thread::sleep_for(2ms)) {
    for (const auto& name : list_directory(devices.get())) {
      if (trim(read_file_if_present(name + "/" + attribute, devices.get()).value_or("")) != value) continue;
      Fd node(::open(("/dev/" + name).c_str(), flags | O_CLOEXEC));
      pollfd state{.fd = node.get()};
      if (node && ::poll(&state, 1, 0) == 0) return node;
    }
  }
  throw_errno("find the device", value, ENODEV);
}

}  // namespace

Fd open_disk(std::string_view serial) { return wait_for("block", "serial", serial, O_RDONLY | O_DIRECT); }

Fd open_port() { return wait_for("virtio-ports", "name", port_name, O_RDWR); }

}  // namespace sandglass
