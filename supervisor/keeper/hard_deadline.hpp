// The kernel kills this process at the deadline, even if it is stopped or the host was suspended. QEMU dies with it.
#pragma once

#include <ctime>

#include "common/base/units.hpp"

namespace sandglass {

class HardDeadline {
 public:
  explicit HardDeadline(Duration from_now);

  void move_to(Duration from_now);

 private:
  timer_t timer_{};
};

}  // namespace sandglass
