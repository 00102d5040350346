// Finds the few places in a text where the prefix of a shape may end, by its last four bytes.
//
// The prefixes are sorted into eight groups. Tables give, for each byte and each of the four places, the groups that
// allow it there, so that a candidate is a position where one group survives all four.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "common/mask/shapes.hpp"

namespace sandglass::mask {

class PrefixScanner {
 public:
  explicit PrefixScanner(std::span<const Shape> shapes);

  // Appends, in order, positions from `first_end` on, which include all those where a prefix ends.
  void scan(std::string_view text, std::size_t first_end, std::vector<std::uint32_t>& ends) const;
  // Includes every shape whose prefix ends `text`.
  std::span<const Shape* const> shapes_ending(std::string_view text) const { return by_ending_[hash_of_ending(text)]; }

  static constexpr std::size_t width = 4;
  // For each place and each half of a byte, a bit for every group that allows each of its 16 values.
  using Nibbles = std::array<std::array<std::array<std::uint8_t, 16>, 2>, width>;
  // For each place, a bit for every group that has each byte of ASCII there. This lets less through.
  using Letters = std::array<std::array<std::uint8_t, 128>, width>;

 private:
  static constexpr std::size_t shortest_prefix = 3;

  static std::uint8_t hash_of_ending(std::string_view text) {
    const auto folded = [&](std::size_t back) { return static_cast<unsigned char>(text[text.size() - back]) | 0x20U; };
    return (folded(3) << 16U | folded(2) << 8U | folded(1)) * 0x9e3779b1U >> 24U;
  }

  void add_letters(const Shape& shape);
  void scan_bytewise(std::string_view text, std::size_t first_end, std::vector<std::uint32_t>& ends) const;

  Nibbles nibbles_{};
  Letters letters_{};
  // The same, with the four places in one word.
  std::array<std::uint32_t, 256> bytes_{};
  std::array<std::vector<const Shape*>, 256> by_ending_;
};

}  // namespace sandglass::mask
