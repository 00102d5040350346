// The files that a VM is made of.
#pragma once

#include <map>

#include "common/base/fd.hpp"
#include "supervisor/vm/machine.hpp"

namespace sandglass {

// By their slots.
using MachineFiles = std::map<int, Fd>;

struct BootPlan {
  Machine machine;
  Start start = Start::cold;
  std::string kernel;
  std::string initramfs;
  std::string root;
  std::string template_directory;  // To restore from.

  void fields(auto& field) {
    field("machine", machine);
    field("start", start);
    field("kernel", kernel);
    field("initramfs", initramfs);
    field("root", root);
    field("template_directory", template_directory);
  }
};

// Opens what exists already, which may need the privileges that the keeper is about to give up.
MachineFiles open_machine_files(const BootPlan& plan);
// Adds what this VM writes: a template's files in `directory`, or else a disk that has no name, so that the kernel
// frees it however the VM ends.
void add_own_files(MachineFiles& files, const BootPlan& plan, int directory);

}  // namespace sandglass
