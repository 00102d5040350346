#include "supervisor/vm/machine.hpp"

#include <fmt/core.h>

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

void add_memory(Arguments& arguments, ByteSize size, Start start) {
  arguments.add("-m", fmt::format("{}B", size.bytes));
  const auto common = fmt::format("id=ram,size={},reserve=off,dump=off,merge=off", size.bytes);
  arguments.add("-object", start == Start::cold
                               ? "memory-backend-ram," + common
                               : fmt::format("memory-backend-file,{},mem-path={},share={}", common,
                                             path_of(slot::memory), start == Start::restore ? "off" : "on"));
}

// The VM's disk dies with it, so nothing needs to be flushed.
void add_disk(Arguments& arguments, Start start) {
  const auto add_layer = [&](const char* name, int fd, const char* options) {
    arguments.add("-blockdev", fmt::format("node-name={},file.driver=file,file.locking=off,file.filename={},{}", name,
                                           path_of(fd), options));
  };
  add_layer("root", slot::root, "driver=raw,read-only=on");
  if (start == Start::restore) {
    add_layer("template", slot::template_disk, "driver=qcow2,read-only=on,backing=root");
    add_layer("disk", slot::disk, "driver=qcow2,cache.no-flush=on,backing=template");
  } else {
    add_layer("disk", slot::disk, "driver=qcow2,cache.no-flush=on,backing=root");
  }
  arguments.add("-device", "virtio-blk-device,drive=disk,werror=enospc");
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

std::vector<std::string> qemu_arguments(const Machine& machine, Start start) {
  Arguments arguments;
  arguments.assign({qemu_program, "-nodefaults", "-no-user-config", "-no-reboot"});
  arguments.add("-display", "none");
  arguments.add("-sandbox", "on,obsolete=deny,elevateprivileges=deny,spawn=deny,resourcecontrol=deny");
  add_processor(arguments, machine);
  add_memory(arguments, machine.size.memory, start);
  add_disk(arguments, start);
  add_channels(arguments);
  arguments.add("-kernel", path_of(slot::kernel));
  arguments.add("-initrd", path_of(slot::initramfs));
  arguments.add("-append", kernel_command_line(machine));
  if (start == Start::restore) arguments.add("-incoming", "defer");
  return arguments;
}

}  // namespace sandglass
