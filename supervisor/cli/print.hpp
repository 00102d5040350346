// Standard output carries only the result. Everything else goes to standard error.
#pragma once

#include "common/wire/schema.hpp"

namespace sandglass {

void print(std::string_view text);
// Control characters that JSON allows, and a terminal would obey, are escaped too.
void print_json_text(std::string_view json);
template <typename T>
void print_json(const T& value, Encoding encoding = Encoding::pretty_json) {
  print_json_text(encode(value, encoding));
}
// The cells are made printable, and aligned.
void print_table(const std::vector<std::vector<std::string>>& rows);
// The same, as CSV. A cell that a spreadsheet would take for a formula gets an apostrophe in front.
void print_csv(const std::vector<std::vector<std::string>>& rows);

enum class Tone : std::uint8_t { plain, heading, good, bad };
// A line of Sandglass's own on standard error, made printable.
void say(std::string_view line, Tone tone = Tone::plain);

// The first line of a text, shortened to about `width` bytes.
std::string brief(std::string_view text, std::size_t width);
// Such as "1 file" and "2 files".
std::string counted(std::uint64_t count, std::string_view noun);

}  // namespace sandglass
