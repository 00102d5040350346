// The encoders from which the forms of a secret are made.
#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace sandglass::mask {

// The base64 of `bytes` when `alignment` others (0 to 2) come before them, from the first digit that those do not
// affect to the end of the padding.
std::string base64_from(std::string_view bytes, std::size_t alignment);
// How many of those digits the first `size` bytes decide alone, whatever follows them.
std::size_t base64_core_size(std::size_t size, std::size_t alignment);

// Reads base64 from the digit at which base64_from starts. Unless `alignment` is 0, the first byte's high bits came
// before that digit, and it is given as first_byte_at(byte, alignment).
class Base64Reader {
 public:
  explicit Base64Reader(std::size_t alignment = 0);

  static char first_byte_at(char byte, std::size_t alignment);

  // Returns false for what is no digit.
  bool add(char digit);
  // The byte that the last digit has completed, if any.
  std::optional<char> take();

 private:
  std::uint16_t bits_;
  std::uint16_t count_;
};

// A byte that is not valid UTF-8 is taken for Latin-1.
std::string to_utf16(std::string_view text, std::endian order);

std::string replaced(std::string_view text, char byte, std::string_view replacement);
// As the shell's word splitting leaves it.
std::string with_single_spaces(std::string_view text);
// In lines of `width` bytes, each with its line feed.
std::string wrapped(std::string_view text, std::size_t width);

}  // namespace sandglass::mask
