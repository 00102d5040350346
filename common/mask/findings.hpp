// What the finders tell the redactor about a stream.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace sandglass::mask {

// Counts bytes from the start of the stream.
using Offset = std::uint64_t;

// How much of a match may show so that a typed key or a finished line need not wait. Every match is longer.
constexpr std::size_t shown_at_most = 3;

// Whether more bytes may follow those in hand.
enum class Stream : std::uint8_t { open, ended };

struct Span {
  Offset begin = 0;
  Offset end = 0;
};

struct Findings {
  // In any order. They may overlap and repeat, and no later input takes one back.
  std::vector<Span> spans;
  // No span that is found later will begin before this.
  Offset settled = 0;
  // Likewise, but disregarding partial matches that are short enough to show.
  Offset settled_for_echo = 0;

  // Records that a match may begin at `from`, and that `length` bytes of it have been seen.
  void hold(Offset from, std::size_t length) {
    settled = std::min(settled, from);
    if (length > shown_at_most) settled_for_echo = std::min(settled_for_echo, from);
  }
};

}  // namespace sandglass::mask
