#include "common/base/units.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <span>

#include "common/base/error.hpp"
#include "common/base/text.hpp"

namespace sandglass {
namespace {

struct Unit {
  std::string_view spellings;
  double factor;
};

struct Quantity {
  std::string_view noun;
  std::string_view examples;
  std::span<const Unit> units;
  double largest;
};

constexpr auto time_units = std::to_array<Unit>({
    {"ms msec millisecond milliseconds", 1},
    {"s sec secs second seconds", 1e3},
    {"m min mins minute minutes", 60e3},
    {"h hr hrs hour hours", 3600e3},
    {"d day days", 86400e3},
});

constexpr auto size_units = std::to_array<Unit>({
    {"b byte bytes", 1},
    {"k kb ki kib", 0x1p10},
    {"m mb mi mib", 0x1p20},
    {"g gb gi gib", 0x1p30},
    {"t tb ti tib", 0x1p40},
});

std::string_view take_while(std::string_view& text, std::string_view characters) {
  const auto taken = text.substr(0, text.find_first_not_of(characters));
  text.remove_prefix(taken.size());
  return taken;
}

// The sum of one or more "number unit" terms.
std::uint64_t parse_quantity(std::string_view text, const Quantity& quantity) {
  const auto refuse = [&](std::string_view problem) {
    return Error(Code::invalid_argument, fmt::format("{} {}; write a {} such as {}", in_quotes(text), problem,
                                                     quantity.noun, quantity.examples));
  };
  const auto lowered = lower_case(trim(text));
  std::string_view rest = lowered;
  double total = 0;
  do {
    const auto digits = take_while(rest, "0123456789.");
    double number = 0;
    const auto parsed = std::from_chars(digits.begin(), digits.end(), number);
    if (parsed.ec != std::errc() || parsed.ptr != digits.end()) throw refuse("is not understood");
    take_while(rest, " \t");
    if (rest.empty()) throw refuse("needs a unit");
    const auto word = take_while(rest, "abcdefghijklmnopqrstuvwxyz");
    const auto unit = std::ranges::find_if(
        quantity.units, [&](const Unit& each) { return std::ranges::count(split(each.spellings, ' '), word) > 0; });
    if (unit == quantity.units.end()) throw refuse("is not understood");
    total += number * unit->factor;
    take_while(rest, " \t,");
  } while (!rest.empty());
  if (total > quantity.largest) throw refuse("is too large");
  return static_cast<std::uint64_t>(std::llround(total));
}

std::string with_one_decimal(double number) {
  auto text = fmt::format("{:.1f}", number);
  if (text.ends_with(".0")) text.resize(text.size() - 2);
  return text;
}

}  // namespace

Duration parse_duration(std::string_view text) {
  return Duration(parse_quantity(text, {"duration", "90s, 5m or 1h30m", time_units, 3e12}));
}

ByteSize parse_size(std::string_view text) {
  return {parse_quantity(text, {"size", "512MB or 4GB", size_units, 0x1p60})};
}

std::string to_text(Duration duration) {
  if (duration == 0s) return "0s";
  if (duration < 1s) return fmt::format("{}ms", duration.count());
  if (duration < 1min) return with_one_decimal(static_cast<double>(duration.count()) / 1000) + "s";
  if (duration >= 48h && duration % 24h == 0s) return fmt::format("{}d", duration / 24h);
  std::string text;
  if (duration >= 1h) text += fmt::format("{}h", duration / 1h);
  if (duration % 1h >= 1min) text += fmt::format("{}m", duration % 1h / 1min);
  if (duration % 1min >= 1s) text += fmt::format("{}s", duration % 1min / 1s);
  return text;
}

std::string to_text(ByteSize size) {
  constexpr std::array names{"B", "KB", "MB", "GB", "TB"};
  auto number = static_cast<double>(size.bytes);
  std::size_t unit = 0;
  for (; number >= 1024 && unit + 1 < names.size(); ++unit) number /= 1024;
  return fmt::format("{} {}", with_one_decimal(number), names.at(unit));
}

}  // namespace sandglass
