// Decides exactly whether a needle starts at one place in a text.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/mask/findings.hpp"
#include "common/mask/forms.hpp"
#include "common/mask/gaps.hpp"

namespace sandglass::mask {

// The `least` of a needle that is no match by itself, but is reported in Attempt::lead.
constexpr std::size_t only_a_lead = UINT16_MAX;

// Whether a needle also matches when it has been escaped, once or twice.
enum class Escapes : std::uint8_t { ignore, undo };

// However many escaped line breaks pad a match, it spans at most this much text up to the end of their first run, and
// as much again after that.
constexpr std::size_t longest_match = 4096;

struct Attempt {
  // Of the longest match so far, or 0.
  std::size_t length = 0;
  // Whether more text could give a longer one.
  bool live = false;
  bool lead = false;
};

class NeedleTrie {
 public:
  // The needles' bytes must outlive the trie.
  NeedleTrie(std::vector<Needle> needles, Escapes escapes);

  // `text` reaches to the end of the one that `gaps` knows. What an attempt from earlier in it covers may be left out.
  Attempt match_start_of(std::string_view text, Stream stream, Gaps& gaps) const;
  // The same for what `text` decodes to as base64, at any alignment and less its noise.
  Attempt match_decoded_start_of(std::string_view text, Stream stream, Gaps& gaps) const;
  // Whether a match can begin with an escape. If not, a lone % at the end of a progress bar is not held back.
  bool may_start_escaped() const { return may_start_escaped_; }

 private:
  // Stands for the first `depth` bytes of `text`, and for the shorter prefixes that its parent does not.
  struct Node {
    const char* text = nullptr;
    std::uint32_t first_child = 0;
    std::uint16_t children = 0;
    std::uint16_t depth = 0;
    std::uint16_t least = 0;
    bool has_escape_sign = false;
    bool ends_lead = false;
  };
  template <bool Decodes>
  class Walk;

  void build(std::size_t index, std::span<Needle> needles, std::size_t parent_depth);
  const Node* child(const Node& parent, char byte) const;

  // The root comes first, and siblings are adjacent.
  std::vector<Node> nodes_;
  // For each node, the byte that leads to it.
  std::string initials_;
  std::array<std::uint16_t, 256> root_children_{};
  Escapes escapes_;
  bool may_start_escaped_ = false;
};

}  // namespace sandglass::mask
