// Saves a VM's memory at the cost of what it has changed since its template, where a migration would read all of it.
//
// The file of pages, version 1, is runs of them in any order: each is its offset and its size, as 64 bits, and then its
// bytes.
#pragma once

#include <sys/types.h>

#include <string>

#include "common/base/fd.hpp"
#include "common/base/units.hpp"

namespace sandglass {

// QEMU's private mapping of a template's memory. The guest must be stopped.
class ChangedMemory {
 public:
  ChangedMemory(pid_t qemu, const Fd& template_memory, ByteSize size);

  void save(const Fd& pages) const;
  void load(const Fd& pages) const;

 private:
  pid_t qemu_;
  std::uint64_t size_;
  std::uint64_t address_;
};

// A migration stream that carries no memory: an `earlier` such stream, with the devices' state that
// xen-save-devices-state wrote in the place of its own. Throws if they do not fit together.
std::string with_devices(std::string_view earlier, std::string_view devices);

}  // namespace sandglass
