// The recent part of a stream without its noise: line breaks, colour codes, and the zero bytes of UTF-16. A secret that
// noise has broken up is whole here. A position counts bytes of text(); an Offset counts those of the stream.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/mask/findings.hpp"

namespace sandglass::mask {

constexpr std::size_t longest_colour_code = 64;
// After this much noise in a row one byte of it counts as visible, so that endless noise ends a partial match.
constexpr std::size_t longest_gap = 128;

constexpr bool is_noise(std::uint32_t byte) { return byte == '\n' || byte == '\r' || byte == 0; }

// The length of the colour code that starts `text`: 0 if there is none, and npos if the text ends too soon to tell.
std::size_t colour_code_length(std::string_view text);

std::string without_noise(std::string_view text);

class VisibleText {
 public:
  explicit VisibleText(Offset start) : end_(start) {}

  void append(std::string_view bytes, Stream stream);
  // Drops the first `count` bytes of text().
  void forget(std::size_t count);

  std::string_view text() const { return {buffer_.data(), size_}; }
  // How many bytes after text() may or may not turn out to be a colour code.
  std::size_t undecided() const { return undecided_.size(); }
  // `position` may be the size of text().
  Offset offset_of(std::size_t position) const;
  // Where to start hiding a match that begins at `position`: after any line break among its first few bytes. Otherwise
  // every line whose last letter could begin a secret would have to wait for the next line.
  Offset mask_from(std::size_t position) const;

 private:
  // Up to 64 bytes of the stream, with a bit for each.
  struct Chunk {
    Offset offset;
    std::uint64_t visible_before;
    std::uint64_t visible;
    std::uint64_t starts_line;
  };
  struct Place {
    Offset offset;
    bool starts_line;
  };

  std::size_t append_plain_chunks(std::string_view bytes);
  std::size_t append_chunk(std::string_view rest, Stream stream);
  std::uint64_t limit_gap(std::uint64_t visible, std::size_t size);
  std::vector<Chunk>::const_iterator chunk_of(std::size_t position) const;
  Place place_of(std::size_t position) const;

  std::string buffer_;
  std::size_t size_ = 0;
  std::uint64_t forgotten_ = 0;
  std::vector<Chunk> chunks_;
  std::string undecided_;
  Offset end_;
  std::size_t gap_ = 0;
  bool gap_has_break_ = false;
};

}  // namespace sandglass::mask
