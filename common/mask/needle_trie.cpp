#include "common/mask/needle_trie.hpp"

#include <bit>
#include <cstring>

#include "common/mask/escapes.hpp"
#include "common/mask/visible_text.hpp"

namespace sandglass::mask {
namespace {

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
class NeedleTrie::Walk {
 public:
  Walk(const NeedleTrie& trie, std::string_view text, Stream stream) : trie_(trie), text_(text), stream_(stream) {}

  Attempt run() {
    follow({trie_.nodes_.data(), 0, 0}, {});
    return attempt_;
  }

 private:
  struct Cursor {
    const Node* node;
    std::size_t depth;
    std::size_t at;
  };

  // `known` is the unit at the cursor, if the caller has read it.
  void follow(Cursor cursor, Layers layers, Unit known = {}) {
    unsigned forked = 0;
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
    if (!step(cursor, text_[cursor.at++])) return false;
    if (!cursor.node->has_escape_sign) {
      const std::string_view expected(cursor.node->text + cursor.depth, cursor.node->depth - cursor.depth);
      const std::size_t same = common_length(expected, text_.substr(cursor.at));
      cursor.depth += same;
      cursor.at += same;
    }
    accept(cursor);
    return true;
  }

  [[gnu::always_inline]] bool take_unit(Cursor& cursor, Layers layers, Unit unit, unsigned& forked) {
    if (unit.length == 0) return false;
    fork(cursor, layers, unit, forked);
    cursor.at += unit.length;
    if (is_noise(unit.code)) return cursor.depth > 0;
    if (!(unit.character ? step_over_character(cursor, unit) : step(cursor, static_cast<char>(unit.code))))
      return false;
    accept(cursor);
    return true;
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
    if (cursor.depth >= cursor.node->least) attempt_.length = std::max(attempt_.length, cursor.at);
  }

  void run_out() { attempt_.live = stream_ == Stream::open; }

  const NeedleTrie& trie_;
  std::string_view text_;
  Stream stream_;
  Attempt attempt_;
};

NeedleTrie::NeedleTrie(std::vector<Needle> needles, Escapes escapes) : nodes_(1), initials_(1, 0), escapes_(escapes) {
  std::ranges::sort(needles, {}, &Needle::text);
  build(0, needles, 0);
  for (std::uint16_t index = 1; index <= nodes_[0].children; ++index) {
    root_children_[static_cast<unsigned char>(initials_[index])] = index;
    may_start_escaped_ |= !alphanumerics.has(initials_[index]);
  }
}

void NeedleTrie::build(std::size_t index, std::span<const Needle> sorted, std::size_t parent_depth) {
  Node node{.first_child = static_cast<std::uint32_t>(nodes_.size())};
  if (index > 0) {
    node.text = sorted.front().text.data();
    node.depth = common_length(sorted.front().text, sorted.back().text);
    node.least = std::ranges::min(sorted, {}, &Needle::least).least;
    node.has_escape_sign = std::any_of(node.text + parent_depth, node.text + node.depth,
                                       [](char byte) { return escape_sign_set.has(byte); });
  }
  while (!sorted.empty() && sorted.front().text.size() == node.depth) sorted = sorted.subspan(1);
  for (const Needle& needle : sorted) {
    if (node.children > 0 && initials_.back() == needle.text[node.depth]) continue;
    initials_ += needle.text[node.depth];
    ++node.children;
  }
  nodes_.resize(initials_.size());
  nodes_[index] = node;
  for (std::size_t next = node.first_child; !sorted.empty(); ++next) {
    const auto belongs = [&](const Needle& needle) { return needle.text[node.depth] == initials_[next]; };
    const auto end = std::ranges::find_if_not(sorted, belongs);
    build(next, {sorted.begin(), end}, node.depth);
    sorted = {end, sorted.end()};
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

Attempt NeedleTrie::match_start_of(std::string_view text, Stream stream) const {
  return Walk(*this, text.substr(0, longest_match), text.size() >= longest_match ? Stream::ended : stream).run();
}

}  // namespace sandglass::mask
