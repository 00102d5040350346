// The strings that give a secret away. Escapes and noise are not spelt out here: the search sees through them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace sandglass::mask {

constexpr std::size_t shortest_secret = 4;
// Anything derived from fewer bytes would turn up by chance.
constexpr std::size_t shortest_derived = 8;
constexpr std::size_t long_prefix = 20;

struct Form {
  std::string text;
  // How long a prefix must be to match.
  std::size_t least = 0;
  // This many bytes also match on their own, if they begin at a multiple of it.
  std::size_t piece = 128;
};

struct Forms {
  // To find in the stream as it is.
  std::vector<Form> exact;
  // To find, escaped or not, in the stream without its noise.
  std::vector<Form> loose;
  // To find in the stream as it is, where they begin inside what looks like a colour code.
  std::vector<Form> swallowed;
};

// Blanks around `secret` are no part of it. One that is shorter than shortest_secret has no forms.
void add_forms(std::string_view secret, Forms& forms);

}  // namespace sandglass::mask
