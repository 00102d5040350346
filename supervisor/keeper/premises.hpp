// What a keeper's main has prepared.
#pragma once

#include "common/base/loop.hpp"
#include "supervisor/keeper/hard_deadline.hpp"
#include "supervisor/keeper/protocol.hpp"
#include "supervisor/vm/qemu.hpp"

namespace sandglass {

struct Premises {
  Loop& loop;
  HardDeadline& deadline;
  MachineFiles& files;
  Qemu& qemu;
  const Orders& orders;
  int directory;
  Fd lock;
  Fd listener;
  Fd source;
  Fd cache;
  bool is_warm = false;  // The VM was a spare.

  Fd open_record(const char* name) const { return open_file(name, O_WRONLY | O_CREAT, 0600, directory); }
};

}  // namespace sandglass
