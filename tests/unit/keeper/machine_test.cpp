#include "supervisor/vm/machine.hpp"

#include <doctest/doctest.h>

#include <algorithm>

namespace sandglass {
namespace {

using doctest::Contains;

constexpr Machine emulated{{2, 4_GiB, 30_GiB}, Accelerator::emulation, 2'500'000};
constexpr Machine accelerated{{4, 8_GiB, 30_GiB}, Accelerator::kvm};

// The values of an option, a line each.
std::string values_of(const Machine& machine, Start start, std::string_view option, std::size_t layers = 0) {
  const auto arguments = qemu_arguments(machine, start, layers);
  std::string values;
  for (std::size_t i = 1; i < arguments.size(); ++i) {
    if (arguments[i - 1] == option) values += (values.empty() ? "" : "\n") + arguments[i];
  }
  return values;
}

TEST_CASE("QEMU is always confined, and its guest has a disk, a port and no network card") {
  for (const auto& machine : {emulated, accelerated}) {
    for (const auto start : {Start::cold, Start::for_template, Start::restore}) {
      CHECK(values_of(machine, start, "-sandbox") ==
            "on,obsolete=deny,elevateprivileges=deny,spawn=deny,resourcecontrol=deny");
      CHECK(values_of(machine, start, "-device") ==
            "virtio-blk-device,drive=overlay0,werror=enospc,serial=root\n"
            "virtio-blk-device,drive=mailbox,num-queues=1,serial=mailbox\nvirtio-serial-device,max_ports=2\n"
            "virtserialport,chardev=port,name=sandglass");
      CHECK(std::ranges::count(qemu_arguments(machine, start), "-nodefaults") == 1);
      for (const char* option : {"-nic", "-net", "-netdev"}) CHECK(values_of(machine, start, option).empty());
    }
  }
}

TEST_CASE("QEMU is given the class's cores and memory") {
  CHECK(values_of(accelerated, Start::cold, "-smp") == "4");
  CHECK(values_of(accelerated, Start::cold, "-m") == "8589934592B");
}

TEST_CASE("a restored guest cannot write to its image or its template") {
  const auto disks = values_of(emulated, Start::restore, "-blockdev", 1);
  CHECK(disks.c_str() == Contains("driver=raw,read-only=on"));
  CHECK(disks.c_str() == Contains("driver=qcow2,read-only=on,backing=root"));
  CHECK(values_of(emulated, Start::restore, "-object").ends_with("share=off"));
  CHECK(values_of(emulated, Start::for_template, "-object").ends_with("share=on"));
}

TEST_CASE("an arm64 guest has the same devices on a board of its own") {
  auto arm = emulated;
  arm.processor = Processor::arm;
  CHECK(qemu_arguments(arm, Start::cold).at(0) == "qemu-system-aarch64");
  CHECK(values_of(arm, Start::cold, "-machine").starts_with("virt,"));
  CHECK(values_of(arm, Start::cold, "-append").starts_with("console=ttyAMA0 "));
  for (const char* option : {"-device", "-sandbox"}) {
    CHECK(values_of(arm, Start::cold, option) == values_of(emulated, Start::cold, option));
  }
}

TEST_CASE("only an emulated guest trades address randomisation for speed") {
  CHECK(values_of(emulated, Start::cold, "-append").c_str() == Contains("norandmaps"));
  CHECK(values_of(emulated, Start::cold, "-append").c_str() == Contains("tsc_early_khz=2500000"));
  for (const char* word : {"norandmaps", "mitigations=off"}) {
    CHECK(values_of(accelerated, Start::cold, "-append").find(word) == std::string::npos);
  }
  CHECK(values_of(accelerated, Start::cold, "-accel") == "kvm");
}

}  // namespace
}  // namespace sandglass
