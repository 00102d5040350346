// Sets of bytes, which depend on no locale.
#pragma once

#include <array>
#include <string_view>

namespace sandglass::mask {

class Alphabet {
 public:
  constexpr Alphabet with(std::string_view bytes) const { return changed(bytes, true); }
  constexpr Alphabet without(std::string_view bytes) const { return changed(bytes, false); }
  constexpr bool has(char byte) const { return members_[static_cast<unsigned char>(byte)]; }

  // How many bytes at the start of `text` are members.
  constexpr std::size_t run(std::string_view text) const {
    std::size_t length = 0;
    while (length < text.size() && has(text[length])) ++length;
    return length;
  }

 private:
  constexpr Alphabet changed(std::string_view bytes, bool member) const {
    Alphabet result = *this;
    for (const char byte : bytes) result.members_[static_cast<unsigned char>(byte)] = member;
    return result;
  }

  std::array<bool, 256> members_{};
};

inline constexpr Alphabet blanks = Alphabet().with(" \t\r\n");
inline constexpr Alphabet digits = Alphabet().with("0123456789");
inline constexpr Alphabet capitals_and_digits = digits.with("ABCDEFGHIJKLMNOPQRSTUVWXYZ");
inline constexpr Alphabet alphanumerics = capitals_and_digits.with("abcdefghijklmnopqrstuvwxyz");
inline constexpr Alphabet hex_digits = digits.with("abcdefABCDEF");
inline constexpr Alphabet base64_digits = alphanumerics.with("+/=");
inline constexpr Alphabet base64url_digits = alphanumerics.with("-_");

constexpr char to_lower(char byte) { return byte >= 'A' && byte <= 'Z' ? static_cast<char>(byte - 'A' + 'a') : byte; }

}  // namespace sandglass::mask
