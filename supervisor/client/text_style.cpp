#include "supervisor/client/text_style.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "common/base/text.hpp"

namespace sandglass {
namespace {

// Codes from `first` to `last` set an aspect, and `off` ends it.
struct StyleRow {
  int first;
  int last;
  int aspect;
  int off;
};

// Fonts (10 to 20) are missing on purpose: on some terminals they switch the character set.
constexpr auto style_rows = std::to_array<StyleRow>({
    {1, 1, 1, 22},       // Bold.
    {2, 2, 2, 22},       // Faint.
    {3, 3, 3, 23},       // Italic.
    {4, 4, 4, 24},       // Underlined.
    {21, 21, 4, 24},     // Underlined twice.
    {5, 6, 5, 25},       // Blinking.
    {7, 7, 7, 27},       // Inverse.
    {8, 8, 8, 28},       // Concealed.
    {9, 9, 9, 29},       // Struck through.
    {30, 38, 30, 39},    // Foreground.
    {90, 97, 30, 39},    // Bright foreground.
    {40, 48, 40, 49},    // Background.
    {100, 107, 40, 49},  // Bright background.
    {53, 53, 53, 55},    // Overlined.
    {58, 58, 58, 59},    // The colour of underlining.
});

// Unlike `split`, this keeps empty parameters, which mean 0.
std::vector<std::string> split_parameters(std::string_view text) {
  std::vector<std::string> parameters(1);
  for (const char byte : text) {
    if (byte == ';') {
      parameters.emplace_back();
    } else {
      parameters.back() += byte;
    }
  }
  std::ranges::replace(parameters, std::string(), std::string("0"));
  return parameters;
}

// How many parameters the first setting takes: a colour may be 38;5;INDEX or 38;2;R;G;B. Empty if it is malformed.
std::optional<std::size_t> setting_length(std::span<const std::string> parameters) {
  const auto code = parse_integer<int>(parameters[0]);
  if (code != 38 && code != 48 && code != 58) return 1;
  if (parameters.size() >= 3 && parse_integer<int>(parameters[1]) == 5) return 3;
  if (parameters.size() >= 5 && parse_integer<int>(parameters[1]) == 2) return 5;
  return std::nullopt;
}

std::string sequence_of(const std::vector<std::string>& settings) {
  return settings.empty() ? "" : "\x1b[" + join(settings, ";") + "m";
}

}  // namespace

std::string TextStyle::apply(std::string_view parameters) {
  if (parameters.find_first_not_of("0123456789;:") != std::string_view::npos) return {};
  const auto all = split_parameters(parameters);
  std::vector<std::string> accepted;
  for (std::span rest(all); !rest.empty();) {
    const auto length = setting_length(rest);
    if (!length) break;
    auto setting = join(rest.first(*length), ";");
    if (apply_setting(setting)) accepted.push_back(std::move(setting));
    rest = rest.subspan(*length);
  }
  return sequence_of(accepted);
}

std::string TextStyle::sequence() const {
  std::vector<std::string> settings;
  settings.reserve(settings_.size());
  for (const auto& entry : settings_) settings.push_back(entry.second);
  return sequence_of(settings);
}

bool TextStyle::apply_setting(std::string_view setting) {
  const auto exact = parse_integer<int>(setting);
  if (exact == 0) {
    settings_.clear();
    return true;
  }
  const int code = parse_integer<int>(setting.substr(0, setting.find_first_of(":;"))).value_or(0);
  bool known = false;
  for (const auto& row : style_rows) {
    if (code >= row.first && code <= row.last) {
      settings_[row.aspect] = setting;
      known = true;
    } else if (exact == row.off) {
      settings_.erase(row.aspect);
      known = true;
    }
  }
  return known;
}

}  // namespace sandglass
