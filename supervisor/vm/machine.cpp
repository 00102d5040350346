#include "supervisor/vm/machine.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/fd.hpp"

namespace sandglass {
namespace {

class Arguments : public std::vector<std::string> {
 public:
  void add(const char* option, std::string value) { insert(end(), {option, std::move(value)}); }
};

std::string kernel_command_line(const Machine& machine) {
  // A panic reboots, and a reboot ends QEMU.
  std::string line = "console=ttyS0 quiet panic=-1 reboot=t pci=off i8042.noaux i8042.nokbd page_alloc.shuffle=0";
  if (machine.accelerator == Accelerator::kvm) return line;
  // On a busy host the emulated timers are too uneven to calibrate the TSC against, or to check it by.
  if (machine.tsc_khz > 0) line += fmt::format(" tsc_early_khz={} tsc=reliable", machine.tsc_khz);
  // Code that moves is translated again, and emulation does not speculate.
  return line + " no_timer_check norandmaps mitigations=off init_on_alloc=0";
}

void add_processor(Arguments& arguments, const Machine& machine) {
  const bool kvm = machine.accelerator == Accelerator::kvm;
  arguments.add("-machine", "microvm,memory-backend=ram,acpi=on,rtc=on");
  arguments.add("-accel", kvm ? "kvm" : "tcg,thread=multi");
  // The features left out make emulated page walks and copies slower.
  arguments.add("-cpu", kvm ? "host" : "max,-la57,-erms,-fsrm");
  arguments.add("-smp", std::to_string(machine.size.cores));
}

void add_channels(Arguments& arguments) {
  arguments.add("-chardev", fmt::format("socket,id=monitor,fd={}", slot::monitor));
  arguments.add("-mon", "chardev=monitor,mode=control");
  arguments.add("-chardev", fmt::format("socket,id=console,fd={}", slot::console));
  arguments.add("-serial", "chardev:console");
  arguments.add("-chardev", fmt::format("socket,id=port,fd={}", slot::port));
  arguments.add("-device", "virtio-serial-device,max_ports=2");
  arguments.add("-device", fmt::format("virtserialport,chardev=port,name={}", port_name));
}

}  // namespace

std::vector<std::string> qemu_arguments(const Machine& machine, Start start, std::size_t layers) {
  Arguments arguments;
  arguments.assign({qemu_program, "-nodefaults", "-no-user-config", "-no-reboot"});
  arguments.add("-display", "none");
  arguments.add("-sandbox", "on,obsolete=deny,elevateprivileges=deny,spawn=deny,resourcecontrol=deny");
  add_processor(arguments, machine);
  std::ranges::move(storage_arguments(machine.size.memory, start, layers), std::back_inserter(arguments));
  add_channels(arguments);
  arguments.add("-kernel", path_of(slot::kernel));
  arguments.add("-initrd", path_of(slot::initramfs));
  arguments.add("-append", kernel_command_line(machine));
  return arguments;
}

}  // namespace sandglass
