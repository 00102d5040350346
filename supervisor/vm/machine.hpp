// A virtual machine as a value, and QEMU's arguments as a pure function of it.
#pragma once

#include "supervisor/host/architecture.hpp"
#include "supervisor/spec/config.hpp"
#include "supervisor/vm/storage.hpp"

namespace sandglass {

enum class Processor : std::uint8_t { x86, arm };
inline std::span<const std::string_view> names_of(Processor /*tag*/) {
  static constexpr auto names = std::to_array<std::string_view>({amd64, arm64});
  return names;
}

constexpr Processor processor_for(std::string_view architecture) {
  return architecture == arm64 ? Processor::arm : Processor::x86;
}
constexpr const char* qemu_for(Processor processor) {
  return processor == Processor::arm ? "qemu-system-aarch64" : "qemu-system-x86_64";
}
// For guests of the host's own architecture.
constexpr const char* qemu_program = qemu_for(processor_for(host_architecture));

// The guest is told. For a probe it starts nothing of the image's, and for a template it also warms that up.
enum class BootFor : std::uint8_t { sandbox, probe, reuse };
inline std::span<const std::string_view> names_of(BootFor /*tag*/) {
  static constexpr auto names = std::to_array<std::string_view>({"sandbox", "probe", "template"});
  return names;
}

struct Machine {
  Size size;
  Accelerator accelerator = Accelerator::emulation;
  std::uint64_t tsc_khz = 0;  // The host's, which an emulated guest sees. 0 if unknown.
  Processor processor = Processor::x86;
  BootFor boot_for = BootFor::sandbox;

  void fields(auto& field) {
    field("size", size);
    field("accelerator", accelerator);
    field("tsc_khz", tsc_khz);
    field("processor", processor);
    field("boot_for", boot_for);
  }
};

std::vector<std::string> qemu_arguments(const Machine& machine, Start start, std::size_t layers = 0);

}  // namespace sandglass
