// A keeper's status on disk. The last one has its room set aside, so that a full disk cannot lose an ending.
#pragma once

#include "supervisor/keeper/protocol.hpp"

namespace sandglass {

class StatusFile {
 public:
  explicit StatusFile(int directory) : directory_(directory) {}

  // Readers see the old status or the new, never a part.
  void write(const KeeperStatus& status);

 private:
  int directory_;
  Fd reserve_;
};

}  // namespace sandglass
