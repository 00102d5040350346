// What a keeper's main has prepared.
#pragma once

#include "common/base/loop.hpp"
#include "supervisor/keeper/hard_deadline.hpp"
#include "supervisor/keeper/protocol.hpp"

namespace sandglass {

struct Premises {
  Loop& loop;
  const Orders& orders;
  HardDeadline& deadline;
  int directory;
  Fd lock;
  MachineFiles files;
  Fd source;
  Fd cache;
  std::string ca_certificates;
};

}  // namespace sandglass
