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

// Searching starts from this much of a form.
constexpr std::size_t head_size = 20;

struct Form {
  std::string text;
  // How long a prefix must be to match.
  std::size_t least = 0;
  // This many bytes also match on their own, if they begin at a multiple of it.
  std::size_t piece = 128;
};

// Base64 that was wrapped and then encoded again. Each line break shifts all the digits after it, at a place that
// depends on the text before the secret, so such text is decoded. That is only worth doing where it starts with a head.
struct Rewrapped {
  // The first digits of the second encoding, with no line break and with one at each place where it may fall.
  std::vector<std::string> heads;
  // The first encoding as a Base64Reader gives it, less its line breaks.
  std::vector<Form> decoded;
};

struct Forms {
  // To find in the stream as it is.
  std::vector<Form> exact;
  // To find, escaped or not, in the stream without its noise.
  std::vector<Form> loose;
  // To find in the stream as it is, where they begin inside what looks like a colour code.
  std::vector<Form> swallowed;
  // To find where `loose` is.
  Rewrapped rewrapped;
};

// Any prefix of `text` that has at least `least` bytes is a match.
struct Needle {
  std::string_view text;
  std::size_t least = 0;
};

// Cuts a form into needles that overlap by half. Their matches merge again, and neither the work at one place nor the
// text that is held back grows with the size of a secret.
void add_needles(const Form& form, std::vector<Needle>& needles);

// Blanks around `secret` are no part of it. One that is shorter than shortest_secret has no forms.
void add_forms(std::string_view secret, Forms& forms);

}  // namespace sandglass::mask
