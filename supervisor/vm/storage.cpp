#include "supervisor/vm/storage.hpp"

#include <fmt/core.h>

#include "common/base/fd.hpp"
#include "common/wire/mailbox.hpp"

namespace sandglass {
namespace {

std::string memory_object(ByteSize size, Start start) {
  const auto common = fmt::format("id=ram,size={},reserve=off,dump=off,merge=off", size.bytes);
  if (start == Start::cold || start == Start::migrate) return "memory-backend-ram," + common;
  return fmt::format("memory-backend-file,{},mem-path={},share={}", common, path_of(slot::memory),
                     maps_template(start) ? "off" : "on");
}

}  // namespace

std::string overlay_node(std::size_t number) { return fmt::format("overlay{}", number); }

// The guest's flushes are ignored: its disk dies with it, unless it is saved, and saving flushes the files.
std::vector<std::string> storage_arguments(ByteSize memory, Start start, std::size_t layers) {
  std::vector<std::string> arguments{"-m", fmt::format("{}B", memory.bytes), "-object", memory_object(memory, start)};
  std::string top;
  const auto add_node = [&](const std::string& name, std::size_t fd, const char* options) {
    arguments.insert(arguments.end(),
                     {"-blockdev", fmt::format("node-name={},file.driver=file,file.locking=off,file.filename={},{}{}",
                                               name, path_of(static_cast<int>(fd)), options, top)});
    top = name;
  };
  add_node(root_node, slot::root, "driver=raw,read-only=on");
  for (std::size_t layer = 0; layer < layers; ++layer) {
    add_node(overlay_node(layer), slot::first_layer + layer, "driver=qcow2,read-only=on,backing=");
  }
  add_node(overlay_node(layers), slot::disk, "driver=qcow2,cache.no-flush=on,backing=");
  arguments.insert(arguments.end(), {"-device", fmt::format("virtio-blk-device,drive={},werror=enospc,serial={}", top,
                                                            root_disk_serial)});
  top.clear();
  add_node("mailbox", slot::mailbox, "driver=raw,read-only=on");
  arguments.insert(arguments.end(),
                   {"-device", fmt::format("virtio-blk-device,drive=mailbox,num-queues=1,serial={}", mailbox_serial)});
  if (is_incoming(start)) arguments.insert(arguments.end(), {"-incoming", "defer"});
  return arguments;
}

}  // namespace sandglass
