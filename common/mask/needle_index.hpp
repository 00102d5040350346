// Finds every needle in a text, while looking at only a sample of it.
//
// A match begins with its needle's head: the first 20 bytes, or all of a shorter one. If the head stands in the text
// as it is, it covers one of the words that are sampled at a fixed stride. If not, an escape or the end of the text
// interrupts it. So the trie need only be tried just before those three kinds of place.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/mask/forms.hpp"
#include "common/mask/needle_trie.hpp"
#include "common/mask/word_filter.hpp"

namespace sandglass::mask {

class NeedleIndex {
 public:
  NeedleIndex(std::vector<Form> forms, Escapes escapes, Rewrapped rewrapped = {});
  NeedleIndex(const NeedleIndex&) = delete;
  NeedleIndex& operator=(const NeedleIndex&) = delete;

  bool empty() const { return forms_.empty(); }

  // Appends the matches, as positions in `text`. Returns where the first one that more text could complete or lengthen
  // begins, or else the size of the text.
  std::size_t search(std::string_view text, Stream stream, std::vector<Span>& matches) const;
  // The same, but only for matches that begin inside a colour code. A live one counts from the start of its code.
  std::size_t search_colour_codes(std::string_view text, Stream stream, std::vector<Span>& matches) const;

 private:
  // The words in the heads of some needles. Short heads have their own, so that they do not shorten every stride.
  template <typename Word>
  struct Samples {
    Samples(std::span<const Needle> needles, std::size_t shortest_head, std::size_t longest_head);

    // 0 if there are no such needles.
    std::size_t stride = 0;
    WordFilter words{0};
  };
  class Search;

  NeedleIndex(const std::vector<Needle>& needles, std::vector<Form>&& forms, Escapes escapes, Rewrapped&& rewrapped);

  std::vector<Form> forms_;
  Rewrapped rewrapped_;
  Escapes escapes_;
  NeedleTrie trie_;
  NeedleTrie decoded_trie_;
  Samples<std::uint64_t> long_heads_;
  Samples<std::uint32_t> short_heads_;
  // The first one, two, three and four bytes of each needle.
  WordFilter openings_;
};

}  // namespace sandglass::mask
