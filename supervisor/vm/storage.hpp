// Where a VM's memory and disk come from, and QEMU's arguments for them.
#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "common/base/units.hpp"

namespace sandglass {

enum class Start : std::uint8_t {
  cold,
  // Boots with its memory in a file, and is saved as a template.
  for_template,
  // Maps a template's memory copy-on-write, and goes on from where the template or a snapshot stopped.
  restore,
  // Maps it too, so that what it changes can be saved cheaply, but boots.
  reboot,
  // Takes all its memory from a full migration.
  migrate,
};

inline std::span<const std::string_view> names_of(Start /*tag*/) {
  static constexpr auto names =
      std::to_array<std::string_view>({"cold", "for_template", "restore", "reboot", "migrate"});
  return names;
}

constexpr bool is_incoming(Start start) { return start == Start::restore || start == Start::migrate; }
constexpr bool maps_template(Start start) { return start == Start::restore || start == Start::reboot; }

// QEMU opens nothing by its path. It gets descriptors with these numbers, so no path needs escaping, and it may run as
// a user who cannot reach the files.
namespace slot {
constexpr int memory = 0;
constexpr int monitor = 3;
constexpr int port = 4;
constexpr int console = 5;
constexpr int kernel = 6;
constexpr int initramfs = 7;
constexpr int root = 8;
constexpr int disk = 9;
constexpr int state = 10;
constexpr int devices = 11;
constexpr int mailbox = 12;
constexpr int first_layer = 13;
}  // namespace slot

// A disk is the image's root, then `layers` read-only overlays, and then the one that the guest writes.
std::vector<std::string> storage_arguments(ByteSize memory, Start start, std::size_t layers);
// QEMU's name for an overlay, counted from 0.
std::string overlay_node(std::size_t number);
constexpr const char* root_node = "root";

}  // namespace sandglass
