// Reads text as it was before it was escaped. Encoders differ in which bytes they escape and how they spell them, so
// reading every spelling covers more than a list of encoded forms could. None escapes an ASCII letter or digit.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "common/mask/alphabet.hpp"
#include "common/mask/findings.hpp"

namespace sandglass::mask {

// Each names a family of escapes: those of JSON, C and the shell; those of URLs; those of XML.
constexpr std::string_view escape_signs = "\\%&";
inline constexpr Alphabet escape_sign_set = Alphabet().with(escape_signs);

// The signs of the families to undo, in order. 0 stands for none.
struct Layers {
  char first = 0;
  char second = 0;

  bool operator==(const Layers&) const = default;
  bool full() const { return second != 0; }
  Layers plus(char sign) const { return first == 0 ? Layers{sign, 0} : Layers{first, sign}; }
};

// One byte or character of the unescaped text.
struct Unit {
  std::uint32_t code = 0;
  // How much of the escaped text it takes; 0 if that ends too soon.
  std::uint16_t length = 0;
  // Whether `code` is a Unicode character rather than a byte.
  bool character = false;

  std::string bytes() const;
};

// The unit that starts `text`, under at least one layer. A sign that starts no valid escape stands for itself.
Unit read_unit(std::string_view text, Layers layers, Stream stream);

std::string unescaped(std::string_view text, char sign);

}  // namespace sandglass::mask
