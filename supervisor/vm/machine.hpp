// A virtual machine as a value, and QEMU's arguments as a pure function of it.
#pragma once

#include "supervisor/spec/config.hpp"

namespace sandglass {

constexpr const char* qemu_program = "qemu-system-x86_64";

struct Machine {
  Size size;
  Accelerator accelerator = Accelerator::emulation;
  std::uint64_t tsc_khz = 0;  // The host's, which an emulated guest sees. 0 if unknown.

  void fields(auto& field) {
    field("size", size);
    field("accelerator", accelerator);
    field("tsc_khz", tsc_khz);
  }
};

enum class Start : std::uint8_t {
  cold,
  // Boots with its memory in a file, and is saved as a template.
  for_template,
  // Maps a template's memory copy-on-write.
  restore,
};
inline std::span<const std::string_view> names_of(Start /*tag*/) {
  static constexpr auto names = std::to_array<std::string_view>({"cold", "for_template", "restore"});
  return names;
}

// QEMU opens nothing by its path. It gets descriptors with these numbers, so no path needs escaping, and it may run as
// a user who cannot reach the files.
namespace slot {
constexpr int monitor = 3;
constexpr int port = 4;
constexpr int console = 5;
constexpr int kernel = 6;
constexpr int initramfs = 7;
constexpr int root = 8;
constexpr int disk = 9;
constexpr int memory = 10;
constexpr int state = 11;
constexpr int template_disk = 12;
}  // namespace slot

std::vector<std::string> qemu_arguments(const Machine& machine, Start start);

}  // namespace sandglass
