#include "common/mask/prefix_scanner.hpp"

#include <bit>
#include <tuple>

#include "common/mask/vectors.hpp"

namespace sandglass::mask {
namespace {

using Nibbles = PrefixScanner::Nibbles;
constexpr std::size_t width = PrefixScanner::width;

constexpr std::size_t group_count = 8;

// Roughly, in a log.
unsigned frequency(char byte) {
  static constexpr Alphabet commonest = Alphabet().with(" /-.aceilnorst");
  static constexpr Alphabet common = digits.with("_:bdfghmpu");
  return commonest.has(byte) ? 16 : common.has(byte) ? 6 : 1;
}

// For each place, the low halves and the high halves of the bytes that some prefixes have there.
class Group {
 public:
  explicit Group(const Shape& shape) {
    for (std::size_t place = 0; place < width; ++place) {
      if (shape.prefix.size() + place < width) {
        halves_[place] = {0xffff, 0xffff};
        continue;
      }
      const char byte = shape.prefix[shape.prefix.size() + place - width];
      halves_[place] = {1U << (byte % 16), 1U << (byte / 16)};
      if (shape.ignores_case() && byte >= 'a') halves_[place][1] |= 1U << ((byte - 'a' + 'A') / 16);
    }
    estimate();
  }

  Group joined(Group other) const {
    for (std::size_t place = 0; place < width; ++place) {
      for (std::size_t half = 0; half < 2; ++half) other.halves_[place][half] |= halves_[place][half];
    }
    other.estimate();
    return other;
  }

  // How often it lets a position through.
  std::int64_t looseness() const { return looseness_; }

  void enter(Nibbles& nibbles, unsigned number) const {
    for (std::size_t place = 0; place < width; ++place) {
      for (std::size_t half = 0; half < 2; ++half) {
        for (unsigned value = 0; value < 16; ++value)
          nibbles[place][half][value] |= (halves_[place][half] >> value & 1U) << number;
      }
    }
  }

 private:
  void estimate() {
    looseness_ = 1;
    for (const auto& [lows, highs] : halves_) {
      unsigned sum = 0;
      for (unsigned high = highs & 0xfcU; high != 0; high &= high - 1) {
        for (unsigned low = lows; low != 0; low &= low - 1)
          sum += frequency(char(16 * std::countr_zero(high) + std::countr_zero(low)));
      }
      looseness_ *= sum;
    }
  }

  std::array<std::array<unsigned, 2>, width> halves_{};
  std::int64_t looseness_ = 0;
};

void join_most_alike(std::vector<Group>& groups) {
  std::tuple<std::int64_t, std::size_t, std::size_t> best{INT64_MAX, 0, 0};
  for (std::size_t one = 0; one < groups.size(); ++one) {
    for (std::size_t other = 0; other < one; ++other) {
      const auto apart = groups[one].looseness() + groups[other].looseness();
      best = std::min(best, {groups[one].joined(groups[other]).looseness() - apart, one, other});
    }
  }
  const auto [growth, one, other] = best;
  groups[other] = groups[other].joined(groups[one]);
  groups.erase(groups.begin() + static_cast<std::ptrdiff_t>(one));
}

Nibbles nibbles_of(std::span<const Shape> shapes) {
  std::vector<Group> groups;
  for (const Shape& shape : shapes) {
    groups.emplace_back(shape);
    if (groups.size() > group_count) join_most_alike(groups);
  }
  Nibbles nibbles{};
  for (unsigned number = 0; number < groups.size(); ++number) groups[number].enter(nibbles, number);
  return nibbles;
}

#ifdef __x86_64__
constexpr std::size_t lanes = 32;

[[gnu::target("avx2")]] __m256i look_up(const std::array<std::uint8_t, 16>& table, __m256i indexes) {
  return _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(std::bit_cast<__m128i>(table)), indexes);
}

// A bit for each of the 32 ends from `end` on.
[[gnu::target("avx2")]] std::uint32_t candidates(const Nibbles& nibbles, const char* end) {
  const __m256i low_half = _mm256_set1_epi8(15);
  __m256i groups = _mm256_set1_epi8(-1);
#pragma GCC unroll 4
  for (std::size_t place = 0; place < width; ++place) {
    // A byte above 127 looks up as zero. No prefix has one, and only the first place can allow any byte.
    const __m256i bytes = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(end - width + place));
    groups &= look_up(nibbles[place][0], place == 0 ? bytes & low_half : bytes);
    groups &= look_up(nibbles[place][1], _mm256_srli_epi16(bytes, 4) & low_half);
  }
  return ~_mm256_movemask_epi8(_mm256_cmpeq_epi8(groups, _mm256_setzero_si256()));
}

// Returns the first end that it left. Noting candidates and then listing them keeps branches out of the hot loop.
[[gnu::target("avx2")]] std::size_t scan_avx2(Nibbles nibbles, std::string_view text, std::size_t end,
                                              std::vector<std::uint32_t>& ends) {
  std::array<std::uint32_t, 64> noted;
  while (const std::size_t count = std::min(noted.size(), (std::max(text.size() + 1, end) - end) / lanes)) {
    std::uint64_t busy = 0;
    for (std::size_t index = count; index-- > 0;) {
      noted[index] = candidates(nibbles, text.data() + end + index * lanes);
      busy = 2 * busy + (noted[index] != 0 ? 1 : 0);
    }
    for (; busy != 0; busy &= busy - 1) {
      const std::size_t index = std::countr_zero(busy);
      for (auto bits = noted[index]; bits != 0; bits &= bits - 1)
        ends.push_back(end + index * lanes + std::countr_zero(bits));
    }
    end += count * lanes;
  }
  return end;
}

// Likewise. A byte above 127 looks up as the one 128 below it.
[[gnu::target(SANDGLASS_AVX512)]] std::size_t scan_avx512(PrefixScanner::Letters letters, std::string_view text,
                                                          std::size_t end, std::vector<std::uint32_t>& ends) {
  for (; end + 2 * lanes <= text.size() + 1; end += 2 * lanes) {
    __m512i groups = _mm512_set1_epi8(-1);
#pragma GCC unroll 4
    for (std::size_t place = 0; place < width; ++place) {
      const std::uint8_t* table = letters[place].data();
      const __m512i bytes = _mm512_loadu_si512(text.data() + end - width + place);
      groups &= _mm512_permutex2var_epi8(_mm512_loadu_si512(table), bytes, _mm512_loadu_si512(table + 64));
    }
    for (auto bits = ~bytes_equal(groups, 0); bits != 0; bits &= bits - 1) ends.push_back(end + std::countr_zero(bits));
  }
  return end;
}
#endif

}  // namespace

PrefixScanner::PrefixScanner(std::span<const Shape> shapes) : nibbles_(nibbles_of(shapes)) {
  for (const Shape& shape : shapes) {
    by_ending_[hash_of_ending(shape.prefix)].push_back(&shape);
    add_letters(shape);
  }
  for (std::size_t byte = 0; byte < bytes_.size(); ++byte) {
    for (std::size_t place = 0; place < width; ++place)
      bytes_[byte] |= std::uint32_t{letters_[place][byte % 128]} << (8 * place);
  }
}

// Any group would be right. The best is one whose nibbles already let the prefix through.
void PrefixScanner::add_letters(const Shape& shape) {
  const std::string_view ending = shape.prefix.substr(shape.prefix.size() - std::min(shape.prefix.size(), width));
  const std::size_t open_places = width - ending.size();
  unsigned groups = 0xff;
  for (std::size_t place = 0; place < width; ++place) {
    const char byte = place < open_places ? '\x7f' : ending[place - open_places];
    groups &= nibbles_[place][0][byte % 16] & nibbles_[place][1][byte / 16];
  }
  for (std::size_t place = 0; place < width; ++place) {
    for (std::size_t byte = 0; byte < letters_[place].size(); ++byte) {
      const auto seen = shape.ignores_case() ? to_lower(static_cast<char>(byte)) : static_cast<char>(byte);
      if (place < open_places || seen == ending[place - open_places]) letters_[place][byte] |= std::bit_floor(groups);
    }
  }
}

void PrefixScanner::scan(std::string_view text, std::size_t first_end, std::vector<std::uint32_t>& ends) const {
  if (first_end < width && text.size() >= shortest_prefix) ends.push_back(shortest_prefix);
  first_end = std::max(first_end, width);
#ifdef __x86_64__
  if (has_avx512()) first_end = scan_avx512(letters_, text, first_end, ends);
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

}  // namespace sandglass::mask
