#include "common/mask/escapes.hpp"

#include <array>
#include <optional>
#include <utility>

namespace sandglass::mask {
namespace {

constexpr std::uint32_t last_character = 0x10ffff;

using Decoded = std::optional<Unit>;

Decoded as_byte(std::optional<std::uint32_t> code) {
  return code && *code <= 0xff ? Decoded(Unit{*code}) : std::nullopt;
}

Decoded as_character(std::optional<std::uint32_t> code) {
  return code && *code <= last_character ? Decoded(Unit{*code, 0, *code >= 0x80}) : std::nullopt;
}

std::uint32_t digit_value(char digit) {
  if (digits.has(digit)) return digit - '0';
  return hex_digits.has(digit) ? to_lower(digit) - 'a' + 10 : 16;
}

Unit read_single(std::string_view text, char sign, Stream stream);

// Reads one escape. If `Nested`, its own bytes may be escaped by the family `outer`.
template <bool Nested>
class EscapeReader {
 public:
  EscapeReader(std::string_view text, char outer, Stream stream) : text_(text), outer_(outer), stream_(stream) {}

  Unit read(char sign) {
    const Unit first = next_unit();
    if (first.code != static_cast<std::uint32_t>(sign)) return first;
    const Decoded decoded = sign == '%' ? as_byte(number(16, 2)) : sign == '&' ? entity() : backslash();
    if (ran_out_ && stream_ == Stream::open) return {};
    if (ran_out_ || !decoded || (decoded->code < 0x80 && alphanumerics.has(char(decoded->code)))) return first;
    return {decoded->code, at_, decoded->character};
  }

 private:
  Unit next_unit() {
    Unit unit;
    if (at_ < text_.size()) {
      unit = {static_cast<std::uint8_t>(text_[at_]), 1};
      if constexpr (Nested) {
        if (text_[at_] == outer_) unit = read_single(text_.substr(at_), outer_, stream_);
      }
    }
    ran_out_ |= unit.length == 0;
    at_ += unit.length;
    return unit;
  }

  // Escapes are spelt in ASCII, so anything else reads as 0, which none contains.
  char next() {
    const std::uint32_t code = next_unit().code;
    return code < 0x80 ? static_cast<char>(code) : '\0';
  }

  bool follows(std::string_view word) {
    return std::ranges::all_of(word, [&](char letter) { return next() == letter; });
  }

  std::optional<std::uint32_t> number(std::uint32_t base, int count, std::uint32_t value = 0) {
    for (; count > 0; --count) {
      const std::uint32_t digit = digit_value(next());
      if (digit >= base) return std::nullopt;
      value = value * base + digit;
    }
    return value;
  }

  Decoded backslash() {
    constexpr std::string_view letters = "nrtabefvE";
    constexpr std::string_view meanings = "\n\r\t\a\b\x1b\f\v\x1b";
    const char kind = next();
    if (kind == 0) return std::nullopt;
    if (!alphanumerics.has(kind)) return as_byte(kind);
    if (kind == 'u') return as_character(utf16());
    if (kind == 'U') return as_character(number(16, 8));
    if (kind == 'x') return as_byte(number(16, 2));
    if (digit_value(kind) < 4) return as_byte(number(8, 2, digit_value(kind)));
    const auto* letter = std::ranges::find(letters, kind);
    return letter == letters.end() ? std::nullopt : as_byte(meanings[letter - letters.begin()]);
  }

  std::optional<std::uint32_t> utf16() {
    const auto high = number(16, 4);
    if (!high || (*high & 0xfc00U) != 0xd800) return high;
    const auto low = follows("\\u") ? number(16, 4) : std::nullopt;
    if (!low || (*low & 0xfc00U) != 0xdc00) return std::nullopt;
    return 0x10000 + ((*high & 0x3ffU) << 10U) + (*low & 0x3ffU);
  }

  Decoded entity() {
    static constexpr std::array<std::pair<std::string_view, char>, 5> names{
        {{"amp;", '&'}, {"lt;", '<'}, {"gt;", '>'}, {"quot;", '"'}, {"apos;", '\''}}};
    const char initial = next();
    if (initial == '#') return as_character(numeric_entity());
    const std::uint16_t second = at_;
    for (const auto& [name, meaning] : names) {
      at_ = second;
      if (name[0] == initial && follows(name.substr(1))) return as_byte(meaning);
    }
    return std::nullopt;
  }

  std::optional<std::uint32_t> numeric_entity() {
    char digit = next();
    const std::uint32_t base = to_lower(digit) == 'x' ? 16 : 10;
    if (base == 16) digit = next();
    std::uint32_t value = 0;
    int count = 0;
    for (; count < 7 && digit_value(digit) < base; ++count, digit = next()) value = value * base + digit_value(digit);
    return count > 0 && digit == ';' ? std::optional(value) : std::nullopt;
  }

  std::string_view text_;
  char outer_;
  Stream stream_;
  std::uint16_t at_ = 0;
  bool ran_out_ = false;
};

[[gnu::flatten, gnu::noinline]] Unit read_single(std::string_view text, char sign, Stream stream) {
  return EscapeReader<false>(text, 0, stream).read(sign);
}

[[gnu::flatten, gnu::noinline]] Unit read_nested(std::string_view text, Layers layers, Stream stream) {
  return EscapeReader<true>(text, layers.first, stream).read(layers.second);
}

}  // namespace

std::string Unit::bytes() const {
  if (!character) return {static_cast<char>(code)};
  const unsigned trailing = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  std::string utf8{static_cast<char>(0xff80U >> trailing | code >> (6 * trailing))};
  for (unsigned left = trailing; left-- > 0;) utf8 += static_cast<char>(0x80U | (code >> (6 * left) & 0x3fU));
  return utf8;
}

Unit read_unit(std::string_view text, Layers layers, Stream stream) {
  return layers.full() ? read_nested(text, layers, stream) : read_single(text, layers.first, stream);
}

std::string unescaped(std::string_view text, char sign) {
  std::string result;
  while (!text.empty()) {
    const Unit unit = read_unit(text, {sign}, Stream::ended);
    result += unit.bytes();
    text.remove_prefix(unit.length);
  }
  return result;
}

}  // namespace sandglass::mask
