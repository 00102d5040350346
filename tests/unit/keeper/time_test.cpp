#include "supervisor/policy/time.hpp"

#include <doctest/doctest.h>

namespace sandglass {
namespace {

TEST_CASE("the wind-down is five minutes, or a twelfth of a short limit") {
  CHECK(schedule_for(120min, {}).wind_down == 115min);
  CHECK(schedule_for(60min, {}).wind_down == 55min);
  CHECK(schedule_for(12min, {}).wind_down == 11min);
}

TEST_CASE("the hard deadline is ten minutes after the limit, or a sixth of a short one, and at least five seconds") {
  CHECK(schedule_for(120min, {}).hard_deadline == 130min);
  CHECK(schedule_for(30min, {}).hard_deadline == 35min);
  CHECK(schedule_for(1s, {}).hard_deadline == 6s);
}

TEST_CASE("a lease holds for its whole length after each heartbeat, and no longer") {
  Lease lease({.heartbeat = 2s, .lease = 60s});
  for (int round = 0; round < 2; ++round) {
    lease.renew();
    for (int tick = 0; tick < 30; ++tick) REQUIRE(lease.tick());
  }
  CHECK_FALSE(lease.tick());
}

}  // namespace
}  // namespace sandglass
