// What credentials look like when nobody has declared them. Each shape is known by a fixed prefix.
#pragma once

#include <span>
#include <string_view>

#include "common/mask/alphabet.hpp"
#include "common/mask/findings.hpp"

namespace sandglass::mask {

// How far before the end of its prefix a shape may look.
constexpr std::size_t shape_context = 128;

struct Shape {
  // Of these only a token and a JWT are hidden together with their prefix.
  enum class Kind : std::uint8_t { token, jwt, parameter, header, url, private_key };

  std::string_view prefix;
  // What the credential is made of, and how many such bytes it has at least.
  const Alphabet* alphabet = nullptr;
  std::size_t least = 0;
  Kind kind = Kind::token;

  bool ignores_case() const { return kind == Kind::parameter || kind == Kind::header; }
};

std::span<const Shape> all_shapes();

struct Sighting {
  enum class Verdict : std::uint8_t { no, undecided, yes };

  Verdict verdict = Verdict::no;
  // What to hide, or to hold back from if undecided. For a private key, both are where its body begins.
  std::size_t begin = 0;
  std::size_t end = 0;
  // If set, the credential goes on for as long as these bytes do.
  const Alphabet* continues_with = nullptr;
};

// Whether `text` has the shape, with a prefix that ends at `prefix_end`.
Sighting look_for(const Shape& shape, std::string_view text, std::size_t prefix_end, Stream stream);

// Where the incomplete prefix of a token begins at the end of `text`, or else the size of the text.
std::size_t unfinished_prefix(std::string_view text);

}  // namespace sandglass::mask
