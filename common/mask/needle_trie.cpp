#include "common/mask/needle_trie.hpp"

#include <bit>
#include <cstring>
#include <variant>

#include "common/mask/encodings.hpp"
#include "common/mask/escapes.hpp"
#include "common/mask/visible_text.hpp"

namespace sandglass::mask {
namespace {

// Most attempts fail within a few bytes, and comparing whole words pays only after those.
constexpr std::size_t worth_comparing = 4;

std::size_t common_length(std::string_view left, std::string_view right) {
  const std::size_t limit = std::min(left.size(), right.size());
  std::size_t length = 0;
  for (; length + 8 <= limit; length += 8) {
    std::uint64_t left_word = 0;
    std::uint64_t right_word = 0;
    std::memcpy(&left_word, &left[length], 8);
    std::memcpy(&right_word, &right[length], 8);
    if (left_word != right_word) return length + std::countr_zero(left_word ^ right_word) / 8;
  }
  while (length < limit && left[length] == right[length]) ++length;
  return length;
}

}  // namespace

// The first escape of each family forks the walk: one branch undoes that family from there on, and the other never
// does. With two layers at most that makes 13 branches, whatever the text.
template <bool Decodes>
class NeedleTrie::Walk {
 public:
  Walk(const NeedleTrie& trie, std::string_view text, Stream stream, Gaps* gaps, std::size_t limit = longest_match)
      : trie_(trie),
        whole_text_(text),
        whole_stream_(stream),
        text_(text.substr(0, limit)),
        stream_(text.size() >= limit ? Stream::ended : stream),
        gaps_(gaps) {}

  Attempt run() {
    if constexpr (Decodes) {
      for (std::size_t alignment = 0; alignment < 3; ++alignment)
        follow({trie_.nodes_.data(), 0, 0, Base64Reader(alignment)}, {});
    } else {
      follow({trie_.nodes_.data(), 0, 0}, {});
    }
    return attempt_;
  }

 private:
  struct Cursor {
    const Node* node;
    std::uint32_t depth;
    std::uint32_t at;
    [[no_unique_address]] std::conditional_t<Decodes, Base64Reader, std::monostate> reader;
  };

  // `known` is the unit at the cursor, if the caller has read it.
  void follow(Cursor cursor, Layers layers, Unit known = {}, unsigned forked = 0) {
    if (known.length > 0 && !take_unit(cursor, layers, known, forked)) return;
    while (cursor.depth < cursor.node->depth || cursor.node->children > 0) {
      if (cursor.at == text_.size()) return run_out();
      const bool special = escape_sign_set.has(text_[cursor.at]) && trie_.escapes_ == Escapes::undo;
      if (!(special ? take_unit(cursor, layers, read(cursor, layers), forked) : take_literals(cursor))) return;
    }
  }

  Unit read(const Cursor& cursor, Layers layers) {
    if (layers.first == 0) return {static_cast<unsigned char>(text_[cursor.at]), 1};
    const Unit unit = read_unit(text_.substr(cursor.at), layers, stream_);
    if (unit.length == 0) run_out();
    return unit;
  }

  bool take_literals(Cursor& cursor) {
    const char byte = text_[cursor.at++];
    if constexpr (Decodes) return take_digit(cursor, byte);
    if (!step(cursor, byte)) return false;
    if (!cursor.node->has_escape_sign && cursor.depth >= worth_comparing) {
      const std::string_view expected(cursor.node->text + cursor.depth, cursor.node->depth - cursor.depth);
      const std::size_t same = common_length(expected, text_.substr(cursor.at));
      cursor.depth += same;
      cursor.at += same;
    }
    accept(cursor);
    return true;
  }

  bool take_digit(Cursor& cursor, char digit) {
    if (!cursor.reader.add(digit)) return false;
    const std::optional<char> byte = cursor.reader.take();
    if (!byte || is_noise(*byte)) return true;
    if (!step(cursor, *byte)) return false;
    accept(cursor);
    return true;
  }

  [[gnu::always_inline]] bool take_unit(Cursor& cursor, Layers layers, Unit unit, unsigned& forked) {
    if (unit.length == 0) return false;
    fork(cursor, layers, unit, forked);
    cursor.at += unit.length;
    if (is_noise(unit.code)) {
      if (cursor.at == unit.length) return false;
      if (gaps_ == nullptr || escaped_noise_length(text_.substr(cursor.at), layers, stream_) == 0) return true;
      follow_after_gap(cursor, layers, forked);
      return false;
    }
    if constexpr (Decodes) return false;  // No digit that stands for base64 is ever escaped.
    if (!(unit.character ? step_over_character(cursor, unit) : step(cursor, static_cast<char>(unit.code))))
      return false;
    accept(cursor);
    return true;
  }

  [[gnu::noinline]] void follow_after_gap(Cursor cursor, Layers layers, unsigned forked) {
    const std::size_t end = cursor.at + gaps_->measure(whole_text_.substr(cursor.at), layers, whole_stream_);
    if (end > longest_match) return;
    // One that decodes has more state, but it follows only from a lead that has got this far.
    if (!Decodes && !gaps_->cross(&text_.front(), {cursor.node, cursor.depth, forked})) return;
    Walk rest(trie_, whole_text_, whole_stream_, nullptr, end + longest_match);
    rest.attempt_ = attempt_;
    cursor.at = end;
    rest.follow(cursor, layers, {}, forked);
    attempt_ = rest.attempt_;
  }

  [[gnu::always_inline]] void fork(const Cursor& cursor, Layers layers, Unit unit, unsigned& forked) {
    const auto sign = static_cast<char>(unit.code);
    if (layers.full() || unit.character || !escape_sign_set.has(sign)) return;
    const unsigned family = 1U << (unit.code % 32);
    if ((forked & family) != 0) return;
    const Unit inner = read(cursor, layers.plus(sign));
    if (inner.length == unit.length) return;
    forked |= family;
    if (inner.length > 0) follow(cursor, layers.plus(sign), inner);
  }

  bool step_over_character(Cursor& cursor, Unit unit) const {
    return std::ranges::all_of(unit.bytes(), [&](char byte) { return step(cursor, byte); });
  }

  bool step(Cursor& cursor, char byte) const {
    if (cursor.depth < cursor.node->depth) return cursor.node->text[cursor.depth++] == byte;
    cursor.node = trie_.child(*cursor.node, byte);
    ++cursor.depth;
    return cursor.node != nullptr;
  }

  void accept(const Cursor& cursor) {
    if (cursor.depth >= cursor.node->least) attempt_.length = std::max<std::size_t>(attempt_.length, cursor.at);
    attempt_.lead |= cursor.node->ends_lead && cursor.depth == cursor.node->depth;
  }

  void run_out() { attempt_.live |= stream_ == Stream::open; }

  const NeedleTrie& trie_;
  std::string_view whole_text_;
  Stream whole_stream_;
  // As much of it as a match may span.
  std::string_view text_;
  Stream stream_;
  // Null once a run has been crossed.
  Gaps* gaps_;
  Attempt attempt_;
};

NeedleTrie::NeedleTrie(std::vector<Needle> needles, Escapes escapes) : nodes_(1), initials_(1, 0), escapes_(escapes) {
  nodes_.reserve(2 * needles.size());
  build(0, needles, 0);
  for (std::uint16_t index = 1; index <= nodes_[0].children; ++index) {
    root_children_[static_cast<unsigned char>(initials_[index])] = index;
    may_start_escaped_ |= !alphanumerics.has(initials_[index]);
  }
}

// Ordering the needles by one byte at each node is much quicker than sorting them first.
void NeedleTrie::build(std::size_t index, std::span<Needle> needles, std::size_t parent_depth) {
  Node node{.first_child = static_cast<std::uint32_t>(nodes_.size())};
  if (index > 0) {
    std::string_view shared = needles.front().text;
    for (const Needle& needle : needles.subspan(1)) shared = shared.substr(0, common_length(shared, needle.text));
    node.text = shared.data();
    node.depth = shared.size();
    node.least = std::ranges::min(needles, {}, &Needle::least).least;
    node.has_escape_sign =
        std::ranges::any_of(shared.substr(parent_depth), [](char byte) { return escape_sign_set.has(byte); });
  }
  constexpr int none = 256;
  const auto next_byte = [&](const Needle& needle) {
    return needle.text.size() > node.depth ? static_cast<unsigned char>(needle.text[node.depth]) : none;
  };
  std::ranges::sort(needles, {}, next_byte);
  for (const Needle& needle : needles) {
    if (next_byte(needle) == none) {
      node.ends_lead |= needle.least == only_a_lead;
    } else if (node.children == 0 || initials_.back() != needle.text[node.depth]) {
      initials_ += needle.text[node.depth];
      ++node.children;
    }
  }
  nodes_.resize(initials_.size());
  nodes_[index] = node;
  for (std::size_t next = node.first_child; next < node.first_child + node.children; ++next) {
    const auto end = std::ranges::upper_bound(needles, next_byte(needles.front()), {}, next_byte);
    build(next, {needles.begin(), end}, node.depth);
    needles = {end, needles.end()};
  }
}

inline const NeedleTrie::Node* NeedleTrie::child(const Node& parent, char byte) const {
  if (parent.depth == 0) {
    const std::size_t index = root_children_[static_cast<unsigned char>(byte)];
    return index == 0 ? nullptr : &nodes_[index];
  }
  const std::size_t rank = std::string_view(&initials_[parent.first_child], parent.children).find(byte);
  return rank == std::string_view::npos ? nullptr : &nodes_[parent.first_child + rank];
}

Attempt NeedleTrie::match_start_of(std::string_view text, Stream stream, Gaps& gaps) const {
  return Walk<false>(*this, text, stream, &gaps).run();
}

Attempt NeedleTrie::match_decoded_start_of(std::string_view text, Stream stream, Gaps& gaps) const {
  return Walk<true>(*this, text, stream, &gaps).run();
}

}  // namespace sandglass::mask
