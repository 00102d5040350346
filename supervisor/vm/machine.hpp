// A virtual machine as a value, and QEMU's arguments as a pure function of it.
#pragma once

#include "supervisor/spec/config.hpp"
#include "supervisor/vm/storage.hpp"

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

std::vector<std::string> qemu_arguments(const Machine& machine, Start start, std::size_t layers = 0);

}  // namespace sandglass
