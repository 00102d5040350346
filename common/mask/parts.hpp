// Tells what is secret in a value that has structure (lines, a URL, JSON) from what is boilerplate.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace sandglass::mask {

bool is_json(std::string_view value);

// The password of a URL, or the strings in JSON, except for those that are short or common.
std::vector<std::string> secret_parts(std::string_view value);
// The lines of a value that has several and is not JSON, likewise.
std::vector<std::string_view> secret_lines(std::string_view value);

// How long a prefix must be to give something away: long_prefix, or more if the value opens with boilerplate.
std::size_t telling_length(std::string_view value);
std::size_t telling_length_of_line(std::string_view line);

}  // namespace sandglass::mask
