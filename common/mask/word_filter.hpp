// A Bloom filter of 64-bit words that answers with one multiplication and two loads.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <vector>

namespace sandglass::mask {

class WordFilter {
 public:
  explicit WordFilter(std::size_t capacity)
      : cells_(std::bit_ceil(std::max<std::size_t>(capacity / 3, 1024)), ~Cell{0}), last_cell_(cells_.size() - 1) {}

  void add(std::uint64_t word) {
    const std::uint64_t hash = hash_of(word);
    cells_[cell_of(hash)] &= ~pattern_of(hash);
  }

  bool may_have(std::uint64_t word) const {
    const std::uint64_t hash = hash_of(word);
    return (cells_[cell_of(hash)] & pattern_of(hash)) == 0;
  }

 private:
  // A word clears the bits of its pattern.
  using Cell = std::uint32_t;

  static constexpr unsigned pattern_bits = 11;
  // Four bits each. Looking them up is quicker than shifting.
  static constexpr auto patterns = [] {
    std::array<Cell, 1U << pattern_bits> all{};
    std::uint32_t random = 1;
    for (Cell& pattern : all) {
      while (std::popcount(pattern) < 4) pattern |= Cell{1} << ((random = random * 1664525 + 1013904223) >> 27U);
    }
    return all;
  }();

  static std::uint64_t hash_of(std::uint64_t word) { return word * 0x9e3779b97f4a7c15; }
  static Cell pattern_of(std::uint64_t hash) { return patterns[hash >> (64 - pattern_bits)]; }
  std::size_t cell_of(std::uint64_t hash) const { return hash >> 33U & last_cell_; }

  std::vector<Cell> cells_;
  std::size_t last_cell_;
};

}  // namespace sandglass::mask
