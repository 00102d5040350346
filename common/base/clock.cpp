#include "common/base/clock.hpp"

#include <fmt/core.h>

#include <cmath>
#include <cstdlib>
#include <ctime>

#include "common/base/error.hpp"
#include "common/base/text.hpp"

namespace sandglass {

std::string to_text(Timestamp time) {
  const auto day = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day date(day);
  const std::chrono::hh_mm_ss clock(time - day);
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}Z", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()), clock.hours().count(),
                     clock.minutes().count(), clock.seconds().count(), clock.subseconds().count());
}

Timestamp parse_timestamp(std::string_view text) {
  const std::string terminated(text);
  std::tm parts{};
  char* rest = ::strptime(terminated.c_str(), "%Y-%m-%dT%H:%M:%S", &parts);
  const double fraction = rest != nullptr && *rest == '.' ? std::strtod(rest, &rest) : 0;
  if (rest != nullptr) rest = ::strptime(rest, "%z", &parts);
  if (rest == nullptr || *rest != '\0' || fraction >= 1) {
    throw Error(Code::invalid_argument, in_quotes(text) + " is not a time; write one such as 2027-01-15T08:00:00Z");
  }
  const std::chrono::seconds zone(parts.tm_gmtoff);
  return Timestamp(std::chrono::seconds(::timegm(&parts)) - zone + Duration(std::lround(fraction * 1000)));
}

}  // namespace sandglass
