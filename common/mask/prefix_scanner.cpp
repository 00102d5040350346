#include "common/mask/prefix_scanner.hpp"

#include <bit>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace sandglass::mask {
namespace {

using Nibbles = PrefixScanner::Nibbles;
constexpr std::size_t width = PrefixScanner::width;
constexpr std::size_t shortest_prefix = 3;

std::uint8_t hash_of_ending(std::string_view text) {
  std::uint32_t word = 0;
  for (const unsigned char byte : text.substr(text.size() - shortest_prefix)) word = word << 8U | byte | 0x20U;
  return word * 0x9e3779b1U >> 24U;
}

Nibbles with_shape(Nibbles nibbles, const Shape& shape, unsigned group) {
  for (std::size_t place = 0; place < width; ++place) {
    const auto allow = [&](unsigned byte) {
      nibbles[place][0][byte % 16] |= 1U << group;
      nibbles[place][1][byte / 16] |= 1U << group;
    };
    if (shape.prefix.size() + place < width) {
      for (unsigned nibble = 0; nibble < 16; ++nibble) allow(nibble * 0x11);
      continue;
    }
    const char byte = shape.prefix[shape.prefix.size() + place - width];
    allow(byte);
    if (shape.ignores_case() && byte >= 'a') allow(byte - 'a' + 'A');
  }
  return nibbles;
}

// How many strings of four bytes a group lets through.
std::uint64_t looseness(const Nibbles& nibbles, unsigned group) {
  std::uint64_t strings = 1;
  for (const auto& place : nibbles) {
    for (const auto& half : place) {
      strings *= std::ranges::count_if(half, [&](unsigned groups) { return (groups >> group & 1U) != 0; });
    }
  }
  return strings;
}

Nibbles with_shape_in_best_group(const Nibbles& nibbles, const Shape& shape) {
  std::array<std::uint64_t, 8> growth{};
  for (unsigned group = 0; group < growth.size(); ++group) {
    growth[group] = looseness(with_shape(nibbles, shape, group), group) - looseness(nibbles, group);
  }
  return with_shape(nibbles, shape, std::ranges::min_element(growth) - growth.begin());
}

#ifdef __x86_64__
// Covers 32 ends at a time, and returns the first that it left.
[[gnu::target("avx2")]] std::size_t scan_avx2(const Nibbles& nibbles, std::string_view text, std::size_t end,
                                              std::vector<std::uint32_t>& ends) {
  struct Tables {
    __m256i low;
    __m256i high;
  };
  std::array<Tables, width> tables{};
  for (std::size_t place = 0; place < width; ++place) {
    tables[place] = {_mm256_broadcastsi128_si256(std::bit_cast<__m128i>(nibbles[place][0])),
                     _mm256_broadcastsi128_si256(std::bit_cast<__m128i>(nibbles[place][1]))};
  }
  for (; end + 31 <= text.size(); end += 32) {
    __m256i groups = _mm256_set1_epi8(-1);
#pragma GCC unroll 4
    for (std::size_t place = 0; place < width; ++place) {
      // A byte above 127 looks up as zero. No prefix has one, and only the first place can allow any byte.
      const __m256i bytes = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(&text[end - width + place]));
      const __m256i low = place == 0 ? bytes & _mm256_set1_epi8(15) : bytes;
      const __m256i high = _mm256_srli_epi16(bytes, 4) & _mm256_set1_epi8(15);
      groups &= _mm256_shuffle_epi8(tables[place].low, low) & _mm256_shuffle_epi8(tables[place].high, high);
    }
    auto hits = ~static_cast<std::uint32_t>(_mm256_movemask_epi8(_mm256_cmpeq_epi8(groups, _mm256_setzero_si256())));
    for (; hits != 0; hits &= hits - 1) ends.push_back(end + std::countr_zero(hits));
  }
  return end;
}
#endif

}  // namespace

PrefixScanner::PrefixScanner(std::span<const Shape> shapes) {
  for (const Shape& shape : shapes) {
    nibbles_ = with_shape_in_best_group(nibbles_, shape);
    by_ending_[hash_of_ending(shape.prefix)].push_back(&shape);
  }
  for (std::size_t byte = 0; byte < bytes_.size(); ++byte) {
    for (std::size_t place = 0; place < width; ++place) {
      const std::uint32_t groups = nibbles_[place][0][byte % 16] & nibbles_[place][1][byte / 16];
      bytes_[byte] |= groups << (8 * place);
    }
  }
}

void PrefixScanner::scan(std::string_view text, std::size_t first_end, std::vector<std::uint32_t>& ends) const {
  if (first_end < width && text.size() >= shortest_prefix) ends.push_back(shortest_prefix);
  first_end = std::max(first_end, width);
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) first_end = scan_avx2(nibbles_, text, first_end, ends);
#endif
  scan_bytewise(text, first_end, ends);
}

void PrefixScanner::scan_bytewise(std::string_view text, std::size_t first_end,
                                  std::vector<std::uint32_t>& ends) const {
  std::uint32_t groups = 0;
  for (std::size_t at = first_end - width; at < text.size(); ++at) {
    groups = (groups << 8U | 0xffU) & bytes_[static_cast<unsigned char>(text[at])];
    if (groups >> 24U != 0) ends.push_back(at + 1);
  }
}

std::span<const Shape* const> PrefixScanner::shapes_ending(std::string_view text) const {
  return by_ending_[hash_of_ending(text)];
}

}  // namespace sandglass::mask
