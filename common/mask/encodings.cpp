#include "common/mask/encodings.hpp"

#include <algorithm>
#include <array>

#include "common/base/text.hpp"
#include "common/mask/alphabet.hpp"

namespace sandglass::mask {
namespace {

constexpr std::string_view table = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

// At each alignment, how many bits of the first byte share a digit with the byte before.
constexpr std::array<std::uint16_t, 3> shared_bits{0, 4, 2};
// What stands in for them. No ASCII byte starts so, and neither starts as the other does.
constexpr std::array<std::uint16_t, 3> stand_ins{0, 0b1000, 0b11};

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

Base64Reader::Base64Reader(std::size_t alignment) : bits_(stand_ins[alignment]), count_(shared_bits[alignment]) {}

char Base64Reader::first_byte_at(char byte, std::size_t alignment) {
  const unsigned own_bits = 8 - shared_bits[alignment];
  return static_cast<char>(stand_ins[alignment] << own_bits | (byte & ((1U << own_bits) - 1)));
}

bool Base64Reader::add(char digit) {
  const std::size_t value = table.find(digit);
  bits_ = bits_ << 6U | (value & 63U);
  count_ += 6;
  return value != std::string_view::npos;
}

std::optional<char> Base64Reader::take() {
  if (count_ < 8) return std::nullopt;
  count_ -= 8;
  return static_cast<char>(bits_ >> count_);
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
