#include "supervisor/keeper/hard_deadline.hpp"

#include <algorithm>
#include <csignal>

#include "common/base/error.hpp"

namespace sandglass {

HardDeadline::HardDeadline(Duration from_now) {
  sigevent event{.sigev_signo = SIGKILL, .sigev_notify = SIGEV_SIGNAL};
  check(::timer_create(CLOCK_BOOTTIME, &event, &timer_), "make the deadline's timer");
  move_to(from_now);
}

void HardDeadline::move_to(Duration from_now) {
  from_now = std::max(from_now, 1ms);  // Zero would disarm it.
  const itimerspec expiry{.it_value = {from_now / 1s, (from_now % 1s) / 1ns}};
  check(::timer_settime(timer_, 0, &expiry, nullptr), "set the deadline's timer");
}

}  // namespace sandglass
