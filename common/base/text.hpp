// Strings of bytes: splitting them, making them safe to show, and making up new ones.
#pragma once

#include <charconv>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace sandglass {

std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);
// The non-empty pieces between separators.
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(std::span<const std::string> pieces, std::string_view separator);
std::string to_hex(std::string_view bytes);
// Pointers into `strings` and a null one after them, as exec takes them.
std::vector<char*> c_strings(const std::vector<std::string>& strings);

// The whole of `text` as a decimal integer.
template <typename Integer>
std::optional<Integer> parse_integer(std::string_view text) {
  Integer number{};
  const auto parsed = std::from_chars(text.begin(), text.end(), number);
  if (parsed.ec != std::errc() || parsed.ptr != text.end()) return std::nullopt;
  return number;
}

// The length of the valid UTF-8 character that starts `text`, or 0.
std::size_t utf8_length(std::string_view text);
bool is_utf8(std::string_view text);
// One line that a terminal will only display: control characters and invalid bytes become \n, \x1b and the like.
std::string printable(std::string_view text);
// Printable, shortened if long, and in double quotes: how a message shows a user's value.
std::string in_quotes(std::string_view text);
// `; did you mean "X"?` if a candidate is near `word`, and otherwise the list of candidates.
std::string suggestion(std::string_view word, std::span<const std::string_view> candidates);

std::string random_bytes(std::size_t count);
// Lower-case letters and digits, five random bits each.
std::string random_id(std::size_t length);

}  // namespace sandglass
