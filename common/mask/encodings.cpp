#include "common/mask/encodings.hpp"

#include <algorithm>
#include <cstdint>

#include "common/base/text.hpp"
#include "common/mask/alphabet.hpp"

namespace sandglass::mask {
namespace {

std::size_t digits_touched_by(std::size_t bytes) { return (8 * bytes + 5) / 6; }

std::uint32_t take_character(std::string_view& text) {
  const std::size_t length = std::max<std::size_t>(utf8_length(text), 1);
  std::uint32_t code = static_cast<unsigned char>(text[0]) & (length == 1 ? 0xffU : 0x7fU >> length);
  for (const unsigned char byte : text.substr(1, length - 1)) code = code << 6U | (byte & 0x3fU);
  text.remove_prefix(length);
  return code;
}

}  // namespace

std::string base64_from(std::string_view bytes, std::size_t alignment) {
  constexpr std::string_view table = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string encoded((alignment + bytes.size() + 2) / 3 * 4, '=');
  char* out = encoded.data() + alignment;
  std::uint32_t bits = 0;
  std::size_t count = 2 * alignment;
  for (const unsigned char byte : bytes) {
    bits = bits << 8U | byte;
    for (count += 8; count >= 6; count -= 6) *out++ = table[bits >> (count - 6) & 63U];
  }
  if (count > 0) *out = table[bits << (6 - count) & 63U];
  encoded.erase(0, digits_touched_by(alignment));
  return encoded;
}

std::size_t base64_core_size(std::size_t size, std::size_t alignment) {
  return 8 * (alignment + size) / 6 - digits_touched_by(alignment);
}

std::string to_utf16(std::string_view text, std::endian order) {
  std::string encoded;
  const auto put = [&](std::uint32_t unit) {
    encoded += static_cast<char>(order == std::endian::little ? unit : unit >> 8U);
    encoded += static_cast<char>(order == std::endian::little ? unit >> 8U : unit);
  };
  while (!text.empty()) {
    const std::uint32_t code = take_character(text);
    if (code > 0xffff) put(0xd800 + ((code - 0x10000) >> 10U));
    put(code > 0xffff ? 0xdc00 + (code & 0x3ffU) : code);
  }
  return encoded;
}

std::string replaced(std::string_view text, char byte, std::string_view replacement) {
  std::string result;
  for (const char& each : text) result += each == byte ? replacement : std::string_view(&each, 1);
  return result;
}

std::string with_single_spaces(std::string_view text) {
  std::string result;
  for (const char byte : text) {
    if (byte == '\r' || !blanks.has(byte)) {
      result += byte;
    } else if (!result.ends_with(' ')) {
      result += ' ';
    }
  }
  return result;
}

std::string wrapped(std::string_view text, std::size_t width) {
  std::string result;
  for (std::size_t at = 0; at < text.size(); at += width) result.append(text.substr(at, width)) += '\n';
  return result;
}

}  // namespace sandglass::mask
