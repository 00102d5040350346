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
  const bool x86 = machine.processor == Processor::x86;
  // A panic reboots, and a reboot ends QEMU.
  auto line = fmt::format("{} quiet panic=-1 page_alloc.shuffle=0 sandglass.for={}",
                          x86 ? "console=ttyS0 reboot=t pci=off i8042.noaux i8042.nokbd" : "console=ttyAMA0",
                          name_of(machine.boot_for));
  if (machine.accelerator == Accelerator::kvm) return line;
  // On a busy host the emulated timers are too uneven to calibrate the TSC against, or to check it by.
  if (x86 && machine.tsc_khz > 0) line += fmt::format(" tsc_early_khz={} tsc=reliable", machine.tsc_khz);
  if (x86) line += " no_timer_check";
  // Code that moves is translated again, and emulation does not speculate.
  return line + " norandmaps mitigations=off init_on_alloc=0";
}

// Neither has features that make emulation slower: on x86 for page walks and copies, on ARM for pointers and vectors.
const char* emulated_cpu(Processor processor) {
  return processor == Processor::x86 ? "max,-la57,-erms,-fsrm" : "neoverse-n1";
}

void add_processor(Arguments& arguments, const Machine& machine) {
  const bool kvm = machine.accelerator == Accelerator::kvm;
  arguments.add("-machine", machine.processor == Processor::x86 ? "microvm,memory-backend=ram,acpi=on,rtc=on"
                                                                : "virt,memory-backend=ram,gic-version=3,its=off");
  arguments.add("-accel", kvm ? "kvm" : "tcg,thread=multi");
  arguments.add("-cpu", kvm ? "host" : emulated_cpu(machine.processor));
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
  arguments.assign({qemu_for(machine.processor), "-nodefaults", "-no-user-config", "-no-reboot"});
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
