#include "common/base/units.hpp"

#include <doctest/doctest.h>

#include "common/base/clock.hpp"
#include "common/base/error.hpp"

using namespace sandglass;

TEST_CASE("durations are read as people write them") {
  CHECK(parse_duration("90s") == 90s);
  CHECK(parse_duration("5 min") == 5min);
  CHECK(parse_duration(" 1h30m ") == 90min);
  CHECK(parse_duration("1 Hour, 30 minutes") == 90min);
  CHECK(parse_duration("1.5h") == 90min);
  CHECK(parse_duration("100ms") == 100ms);
  CHECK(parse_duration("2 days") == 48h);
}

TEST_CASE("a duration that could mean two things is refused") {
  for (const char* text :
       {"", "30", "1h30", "-5m", "5 lightyears", "1,5h", "1e400s", "99999999999999999999d", "nans"}) {
    CAPTURE(text);
    CHECK_THROWS_AS(parse_duration(text), Error);
  }
}

TEST_CASE("sizes are binary however they are spelt") {
  CHECK(parse_size("512MB") == 512_MiB);
  CHECK(parse_size("4 GiB") == 4_GiB);
  CHECK(parse_size("1.5g") == 1536_MiB);
  CHECK(parse_size("10 bytes") == ByteSize{10});
  CHECK_THROWS_AS(parse_size("4"), Error);
  CHECK_THROWS_AS(parse_size("4 GB 2 MB x"), Error);
}

TEST_CASE("durations and sizes print briefly") {
  CHECK(to_text(90min) == "1h30m");
  CHECK(to_text(1500ms) == "1.5s");
  CHECK(to_text(12ms) == "12ms");
  CHECK(to_text(64_MiB) == "64 MB");
  CHECK(to_text(ByteSize{1536}) == "1.5 KB");
}

TEST_CASE("a time survives being written and read") {
  const Timestamp time{1'800'000'000'123ms};
  CHECK(to_text(time) == "2027-01-15T08:00:00.123Z");
  CHECK(parse_timestamp(to_text(time)) == time);
  CHECK(parse_timestamp("2027-01-15T09:00:00.123+01:00") == time);
  CHECK_THROWS_AS(parse_timestamp("yesterday"), Error);
}
