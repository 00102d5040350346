// Compares the search with one that tries every form at every byte. Small alphabets make overlaps and near misses
// common.
#include <algorithm>
#include <random>
#include <set>

#include "common/base/text.hpp"
#include "common/mask/encodings.hpp"
#include "common/mask/forms.hpp"
#include "common/mask/parts.hpp"
#include "common/mask/visible_text.hpp"
#include "tests/unit/mask/helpers.hpp"

using namespace sandglass;
using namespace sandglass::mask_test;

namespace {

struct Byte {
  char value;
  std::size_t offset;
  bool starts_line;
  bool in_colour_code;
};

std::vector<Byte> bytes_of(std::string_view text, bool skip_noise) {
  std::vector<Byte> bytes;
  std::size_t code_end = 0;
  std::size_t gap = 0;
  bool starts_line = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::size_t code = text[at] == '\x1b' ? mask::colour_code_length(text.substr(at)) : 0;
    if (code != 0 && code != std::string_view::npos) code_end = at + code;
    if (skip_noise && (at < code_end || mask::is_noise(text[at])) && gap++ < mask::longest_gap) {
      starts_line |= text[at] == '\n' || text[at] == '\r';
      continue;
    }
    bytes.push_back({text[at], at, starts_line, at < code_end});
    gap = 0;
    starts_line = false;
  }
  return bytes;
}

std::size_t mask_from(const Byte* start) {
  std::size_t begin = start->offset;
  for (std::size_t later = 1; later <= 3; ++later) begin = start[later].starts_line ? start[later].offset : begin;
  return begin;
}

// `ends` has, for each offset, the furthest end of a match that begins there.
void mark_matches(const std::vector<Byte>& bytes, std::string_view needle, std::size_t least, bool in_colour_code,
                  std::vector<std::size_t>& ends) {
  const Byte* const end = bytes.data() + bytes.size();
  const char* const wanted = needle.data();
  const std::size_t size = needle.size();
  for (const Byte* start = bytes.data(); start != end; ++start) {
    std::size_t length = 0;
    while (length < size && start + length != end && start[length].value == wanted[length]) ++length;
    if (length < least || (in_colour_code && !start->in_colour_code)) continue;
    ends[mask_from(start)] = std::max(ends[mask_from(start)], start[length - 1].offset + 1);
  }
}

// Where a match of `form` ends in what `digits` decode to, or 0.
std::size_t end_of_decoded(std::span<const Byte> digits, std::size_t alignment, const mask::Form& form) {
  mask::Base64Reader reader(alignment);
  std::size_t length = 0;
  std::size_t end = 0;
  for (const Byte& digit : digits) {
    if (length == form.text.size() || !reader.add(digit.value)) break;
    const auto byte = reader.take();
    if (!byte || mask::is_noise(*byte)) continue;
    if (*byte != form.text[length]) break;
    if (++length >= form.least) end = digit.offset + 1;
  }
  return end;
}

void mark_rewrapped(std::span<const Byte> bytes, const mask::Rewrapped& rewrapped, std::vector<std::size_t>& ends) {
  std::string text;
  for (const Byte& byte : bytes) text += byte.value;
  for (const std::string& head : std::set(rewrapped.heads.begin(), rewrapped.heads.end())) {
    for (auto at = text.find(head); at != std::string::npos; at = text.find(head, at + 1)) {
      std::size_t& end = ends[mask_from(&bytes[at])];
      for (const mask::Form& form : rewrapped.decoded) {
        for (std::size_t alignment = 0; alignment < 3; ++alignment)
          end = std::max(end, end_of_decoded(bytes.subspan(at), alignment, form));
      }
    }
  }
}

std::string reference(const mask::Forms& forms, std::string_view text) {
  std::vector<std::size_t> ends(text.size());
  for (const auto* kind : {&forms.exact, &forms.loose, &forms.swallowed}) {
    const std::vector<Byte> bytes = bytes_of(text, kind == &forms.loose);
    for (const mask::Form& form : *kind) {
      for (std::size_t at = 0; at < form.text.size(); at += form.piece) {
        mark_matches(bytes, form.text.substr(at, 2 * form.piece), at == 0 ? form.least : form.piece,
                     kind == &forms.swallowed, ends);
      }
    }
  }
  mark_rewrapped(bytes_of(text, true), forms.rewrapped, ends);
  std::string output;
  std::size_t covered = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (at >= covered) output += ends[at] > 0 ? mask_mark : text.substr(at, 1);
    covered = std::max(covered, ends[at]);
  }
  return output;
}

class Dice {
 public:
  explicit Dice(unsigned seed) : random_(seed) {}

  std::size_t below(std::size_t limit) { return random_() % limit; }

  std::string word(std::size_t size) {
    const std::string_view letters = std::string_view("abm1?~").substr(0, 2 + below(5));
    std::string text;
    while (text.size() < size) text += letters[below(letters.size())];
    return text;
  }

  std::string noise() {
    const std::vector<std::string> kinds{"\n", "\r\n", {'\0'}, "\x1b[1;31m", "\x1b[", "\x1b", "\x1b(B"};
    return repeated(kinds[below(kinds.size())], below(20) == 0 ? below(140) : 1);
  }

  std::string sighting_of(const std::vector<mask::Form>& forms) {
    if (forms.empty()) return {};
    std::string text = forms[below(forms.size())].text;
    if (below(3) == 0) text.resize(below(text.size()));
    for (std::size_t count = below(4); count > 0; --count) text.insert(below(text.size() + 1), noise());
    return text;
  }

 private:
  std::mt19937 random_;
};

}  // namespace

TEST_CASE("the masker agrees with a naive search over random secrets, noise and splits") {
  for (unsigned seed = 0; seed < 400; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    std::vector<std::string> secrets;
    mask::Forms forms;
    for (std::size_t count = 1 + dice.below(4); count > 0; --count) {
      mask::add_forms(secrets.emplace_back(dice.word(4 + dice.below(seed % 20 == 0 ? 300 : 40))), forms);
    }
    std::string text;
    while (text.size() < 1000) {
      text += dice.sighting_of(dice.below(4) == 0 ? forms.exact : forms.loose);
      if (dice.below(4) == 0) text += dice.noise() + dice.sighting_of(forms.swallowed);
      if (dice.below(4) == 0) {
        const auto once = mask::base64_from(dice.word(dice.below(60)) + secrets[0], 0);
        text += dice.sighting_of({{mask::base64_from(mask::wrapped(once, 1 + dice.below(80)), dice.below(3))}});
      }
      text += dice.word(dice.below(12));
    }
    const auto set = set_of(secrets);
    const std::string expected = reference(forms, text);
    REQUIRE(masked(set, Shapes::keep, text) == expected);
    REQUIRE(masked_in_pieces(Masker(set, Shapes::keep), text, [&] { return 1 + dice.below(1 + seed); }) == expected);
  }
}

TEST_CASE("a secret of any structure is masked whole when it is printed as it is") {
  const std::vector<std::string> pieces{
      "{\"",   "\"}",  "\":\"", "[",    "]",        "\"",          "https://", ":",        "@", "/",
      "\n",    "\r\n", " ",     "\\",   "\\u00",    "%",           "%41",      "&amp;",    "'", "=",
      "\x1b[", "0m",   {'\0'},  "\xff", "\xc3\xa9", "-----BEGIN ", "-----",    "password", "x"};
  for (unsigned seed = 0; seed < 3000; ++seed) {
    Dice dice(seed);
    std::string value;
    while (value.size() < 4 + seed % 60 || trim(value).size() < 4) value += pieces[dice.below(pieces.size())];
    const std::string secret(trim(value));
    CAPTURE(secret);
    const std::string output = masked(set_of({value}), Shapes::keep, "\x01" + secret + "\x02");
    REQUIRE(output.ends_with("***\x02"));
    // JSON may show the brackets on its first line.
    REQUIRE(output.find_first_not_of(mask::is_json(secret) ? "\x01{[\"\r\n " : "\x01") == output.size() - 4);
  }
}
