// Durations and sizes, read and printed as people write them. KB, MB and GB mean KiB, MiB and GiB.
#pragma once

#include <chrono>
#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

namespace sandglass {

using namespace std::chrono_literals;
using Duration = std::chrono::milliseconds;

struct ByteSize {
  std::uint64_t bytes = 0;

  auto operator<=>(const ByteSize&) const = default;
};

constexpr ByteSize operator""_KiB(unsigned long long count) { return {count << 10U}; }
constexpr ByteSize operator""_MiB(unsigned long long count) { return {count << 20U}; }
constexpr ByteSize operator""_GiB(unsigned long long count) { return {count << 30U}; }

// "90s", "5 min", "1h30m"; "512MB", "4 GiB". A number without a unit is refused as ambiguous.
Duration parse_duration(std::string_view text);
ByteSize parse_size(std::string_view text);

std::string to_text(Duration duration);
std::string to_text(ByteSize size);

}  // namespace sandglass
