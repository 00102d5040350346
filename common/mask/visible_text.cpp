#include "common/mask/visible_text.hpp"

#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "common/mask/alphabet.hpp"
#include "common/mask/vectors.hpp"

namespace sandglass::mask {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::size_t chunk_size = 64;
static_assert(longest_colour_code <= chunk_size && longest_gap >= chunk_size);

// Comparing 16 bytes is one of the few vector operations that an emulator translates rather than interprets.
using Lanes = signed char __attribute__((vector_size(16)));

std::uint64_t bits_of(Lanes lanes) {
#ifdef __SSE2__
  return static_cast<unsigned>(_mm_movemask_epi8(std::bit_cast<__m128i>(lanes)));
#else
  const auto gather = [](std::uint64_t half) { return (half & 0x8040201008040201) * 0x0101010101010101 >> 56U; };
  const auto halves = std::bit_cast<std::array<std::uint64_t, 2> >(lanes);
  return gather(halves[0]) | gather(halves[1]) << 8U;
#endif
}

// 64 bytes, to be compared all at once.
class Block {
 public:
  explicit Block(const char* bytes) : parts_{load(bytes), load(bytes + 16), load(bytes + 32), load(bytes + 48)} {}

  // A bit for each byte that is `one` or `other`.
  std::uint64_t find(signed char one, signed char other) const {
    const auto bits = [&](std::size_t part) { return bits_of(equals(part, one, other)) << (16 * part); };
    return bits(0) | bits(1) | bits(2) | bits(3);
  }

  bool has(signed char one, signed char other) const {
    return bits_of(equals(0, one, other) | equals(1, one, other) | equals(2, one, other) | equals(3, one, other)) != 0;
  }

 private:
  static Lanes load(const char* bytes) {
    Lanes lanes;
    std::memcpy(&lanes, bytes, sizeof lanes);
    return lanes;
  }

  Lanes equals(std::size_t part, signed char one, signed char other) const {
    return (parts_[part] == one) | (parts_[part] == other);
  }

  std::array<Lanes, 4> parts_;
};

// `count` is from 1 to 64.
std::uint64_t low_bits(std::size_t count) { return ~std::uint64_t{0} >> (chunk_size - count); }

// Clears the bits of the colour codes that begin at `starts`, and returns where the chunk has to end: before a code
// that reaches beyond it or is still incomplete.
std::size_t hide_colour_codes(std::string_view rest, Stream stream, std::uint64_t starts, std::uint64_t& visible) {
  for (; starts != 0; starts &= starts - 1) {
    const std::size_t at = std::countr_zero(starts);
    const std::size_t length = colour_code_length(rest.substr(at));
    if (length == 0 || (length == std::string_view::npos && stream == Stream::ended)) continue;
    if (length > chunk_size - at) return at;
    visible &= ~(low_bits(length) << at);
  }
  return chunk_size;
}

// Copying a fixed size is faster than copying an exact one, so this reads and writes up to a chunk too far.
std::size_t copy_visible(const char* chunk, std::uint64_t visible, char* out) {
  std::size_t count = 0;
  while (visible != 0) {
    const int begin = std::countr_zero(visible);
    const std::uint64_t past_run = visible + (visible & -visible);
    std::memcpy(out + count, chunk + begin, chunk_size);
    count += std::countr_zero(past_run) - begin;
    visible &= past_run;
  }
  return count;
}

// Adding a break's bit to the run of noise bits around it carries into the visible byte after the run.
std::uint64_t line_starts(std::uint64_t visible, std::uint64_t breaks, bool& gap_has_break) {
  const std::uint64_t with_breaks = ~visible + (breaks & ~visible);
  const std::uint64_t sum = with_breaks + (gap_has_break ? 1 : 0);
  gap_has_break = (with_breaks < ~visible) | (sum < with_breaks);
  return sum & visible;
}

// The index of the set bit that has `rank` set bits below it.
std::size_t select_bit(std::uint64_t bits, std::size_t rank) {
  for (auto clear = ~bits; clear != 0 && std::cmp_less_equal(std::countr_zero(clear), rank); clear &= clear - 1) ++rank;
  return rank;
}

}  // namespace

// Besides colours, grep writes "erase to the end of the line" around a match, and tput resets with "ESC ( B".
std::size_t colour_code_length(std::string_view text) {
  static constexpr Alphabet parameters = digits.with(";:");
  constexpr std::string_view reset = "\x1b(B";
  if (!text.starts_with("\x1b[")) {
    if (text.starts_with(reset)) return reset.size();
    return reset.starts_with(text) ? std::string_view::npos : 0;
  }
  const std::size_t last = 2 + parameters.run(text.substr(2, longest_colour_code - 3));
  if (last == text.size()) return std::string_view::npos;
  return text[last] == 'm' || text[last] == 'K' ? last + 1 : 0;
}

std::string without_noise(std::string_view text) {
  VisibleText visible(0);
  visible.append(text, Stream::ended);
  return std::string(visible.text());
}

#ifdef __x86_64__
// The usual case, in which all noise is line breaks and no gap is long. Since a write to the buffer could change any
// member, it works on copies, which stay in registers.
[[gnu::target(SANDGLASS_AVX512)]] std::size_t VisibleText::append_plain_chunks(std::string_view bytes) {
  if (gap_ > longest_gap - chunk_size) return 0;
  char* const buffer = buffer_.data();
  std::size_t size = size_;
  bool gap_has_break = gap_has_break_;
  std::size_t at = 0;
  for (; at + chunk_size <= bytes.size(); at += chunk_size) {
    const __m512i chunk = _mm512_loadu_si512(&bytes[at]);
    const std::uint64_t breaks = bytes_equal(chunk, '\n') | bytes_equal(chunk, '\r');
    if (~breaks == 0 || (bytes_equal(chunk, 0) | bytes_equal(chunk, '\x1b')) != 0) break;
    chunks_.push_back({end_ + at, forgotten_ + size, ~breaks, line_starts(~breaks, breaks, gap_has_break)});
    _mm512_storeu_si512(buffer + size, _mm512_mask_compress_epi8(chunk, ~breaks, chunk));
    size += std::popcount(~breaks);
  }
  if (at > 0) gap_ = std::countl_zero(chunks_.back().visible);
  size_ = size;
  gap_has_break_ = gap_has_break;
  end_ += at;
  return at;
}
#endif

void VisibleText::append(std::string_view bytes, Stream stream) {
  std::string joined = std::exchange(undecided_, {});
  if (!joined.empty()) bytes = joined.append(bytes);
  buffer_.resize(std::max(buffer_.size(), size_ + bytes.size() + chunk_size));
  while (!bytes.empty()) {
#ifdef __x86_64__
    if (has_avx512()) bytes.remove_prefix(append_plain_chunks(bytes));
#endif
    const std::size_t taken = bytes.empty() ? 0 : append_chunk(bytes, stream);
    if (taken == 0) break;
    bytes.remove_prefix(taken);
  }
  undecided_ = bytes;
}

[[gnu::always_inline]] inline std::size_t VisibleText::append_chunk(std::string_view rest, Stream stream) {
  std::array<char, 2 * chunk_size> padded;
  const char* chunk = rest.data();
  if (rest.size() < padded.size()) [[unlikely]] {
    padded.fill(' ');
    chunk = static_cast<const char*>(std::memcpy(padded.data(), rest.data(), rest.size()));
  }
  const Block block(chunk);
  const std::uint64_t breaks = block.find('\n', '\r');
  std::uint64_t visible = ~breaks;
  std::size_t size = std::min(rest.size(), chunk_size);
  if (block.has(0, '\x1b')) [[unlikely]] {
    visible &= ~block.find(0, 0);
    size = std::min(size, hide_colour_codes(rest, stream, block.find('\x1b', '\x1b'), visible));
    if (size == 0) return 0;
  }
  visible = limit_gap(visible & low_bits(size), size);
  const std::uint64_t starts_line = line_starts(visible, breaks & low_bits(size), gap_has_break_);
  if (visible != 0) chunks_.push_back({end_, forgotten_ + size_, visible, starts_line});
  size_ += copy_visible(chunk, visible, buffer_.data() + size_);
  end_ += size;
  return size;
}

inline std::uint64_t VisibleText::limit_gap(std::uint64_t visible, std::size_t size) {
  const std::size_t allowed = longest_gap - gap_;
  if (allowed < size && (visible & low_bits(allowed + 1)) == 0) visible |= std::uint64_t{1} << allowed;
  gap_ = visible == 0 ? gap_ + size : size - std::bit_width(visible);
  return visible;
}

void VisibleText::forget(std::size_t count) {
  chunks_.erase(chunks_.begin(), count == size_ ? chunks_.end() : chunk_of(count));
  std::memmove(buffer_.data(), buffer_.data() + count, size_ - count);
  size_ -= count;
  forgotten_ += count;
}

inline std::vector<VisibleText::Chunk>::const_iterator VisibleText::chunk_of(std::size_t position) const {
  // No chunk holds more than chunk_size bytes, and most hold nearly that many.
  const std::uint64_t wanted = forgotten_ + position;
  const auto earliest = chunks_.begin() + std::ptrdiff_t((wanted - chunks_.front().visible_before) / chunk_size);
  if (earliest + 1 == chunks_.end() || earliest[1].visible_before > wanted) return earliest;
  return std::ranges::upper_bound(earliest, chunks_.end(), wanted, {}, &Chunk::visible_before) - 1;
}

inline VisibleText::Place VisibleText::place_of(std::size_t position) const {
  if (position == size_) return {end_, gap_has_break_};
  const Chunk& chunk = *chunk_of(position);
  const std::size_t bit = select_bit(chunk.visible, forgotten_ + position - chunk.visible_before);
  return {chunk.offset + bit, (chunk.starts_line >> bit & 1U) != 0};
}

Offset VisibleText::offset_of(std::size_t position) const { return place_of(position).offset; }

Offset VisibleText::mask_from(std::size_t position) const {
  const Offset first = offset_of(position);
  for (std::size_t later = std::min(position + shown_at_most, size_); later > position; --later) {
    const Place place = place_of(later);
    if (place.starts_line) return place.offset;
    if (place.offset - first == later - position) break;
  }
  return first;
}

}  // namespace sandglass::mask
