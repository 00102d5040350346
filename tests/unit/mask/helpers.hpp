#pragma once

#include <doctest/doctest.h>

#include <string>
#include <vector>

#include "common/mask/masker.hpp"

namespace sandglass::mask_test {

inline std::shared_ptr<const SecretSet> set_of(const std::vector<std::string>& values) {
  return compile_secrets(values);
}

inline std::string repeated(std::string_view text, std::size_t count) {
  std::string result;
  while (count-- > 0) result += text;
  return result;
}

// Feeds `text` in pieces whose sizes `next_size` gives.
std::string masked_in_pieces(Masker masker, std::string_view text, auto next_size) {
  std::string output;
  while (!text.empty()) {
    const std::string piece(text.substr(0, next_size()));
    output += masker.feed(piece);
    text.remove_prefix(piece.size());
  }
  output += masker.finish();
  return output;
}

// Also checks that the result is the same a byte at a time, and that masking it again changes nothing.
inline std::string hidden(const std::vector<std::string>& secrets, std::string_view text,
                          Shapes shapes = Shapes::keep) {
  const auto set = set_of(secrets);
  std::string output = masked(set, shapes, text);
  CHECK(masked_in_pieces(Masker(set, shapes), text, [] { return 1; }) == output);
  CHECK(masked(set, shapes, output) == output);
  return output;
}

}  // namespace sandglass::mask_test
