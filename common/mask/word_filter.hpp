// A Bloom filter of 64-bit words that answers with one multiplication and one load.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

namespace sandglass::mask {

class WordFilter {
 public:
  explicit WordFilter(std::size_t capacity)
      : cells_(std::bit_ceil(std::max<std::size_t>(capacity / 3, 256))), shift_(64 - std::countr_zero(cells_.size())) {}

  void add(std::uint64_t word) {
    const std::uint64_t hash = hash_of(word);
    cells_[hash >> shift_] |= std::uint64_t{1} << first_bit(hash) | std::uint64_t{1} << second_bit(hash);
  }

  bool may_have(std::uint64_t word) const {
    const std::uint64_t hash = hash_of(word);
    const std::uint64_t cell = cells_[hash >> shift_];
    return (cell >> first_bit(hash) & cell >> second_bit(hash) & 1U) != 0;
  }

 private:
  static std::uint64_t hash_of(std::uint64_t word) { return word * 0x9e3779b97f4a7c15; }
  static unsigned first_bit(std::uint64_t hash) { return hash >> 40U & 63U; }
  static unsigned second_bit(std::uint64_t hash) { return hash >> 34U & 63U; }

  std::vector<std::uint64_t> cells_;
  std::uint64_t shift_;
};

}  // namespace sandglass::mask
