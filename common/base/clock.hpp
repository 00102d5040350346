// Wall-clock times label records. Limits are measured on the steady clock, which nobody can set.
#pragma once

#include "common/base/units.hpp"

namespace sandglass {

using Timestamp = std::chrono::sys_time<Duration>;
using Instant = std::chrono::steady_clock::time_point;

inline Timestamp wall_now() { return std::chrono::floor<Duration>(std::chrono::system_clock::now()); }
inline Instant steady_now() { return std::chrono::steady_clock::now(); }
inline Duration elapsed_since(Instant start) { return std::chrono::round<Duration>(steady_now() - start); }

// RFC 3339, such as 2027-01-15T08:00:00.123Z.
std::string to_text(Timestamp time);
Timestamp parse_timestamp(std::string_view text);

}  // namespace sandglass
