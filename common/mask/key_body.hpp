// Finds the lines of a private key that follow its BEGIN line.
//
// It goes by words of base64 rather than waiting for the END line, which may never come: the text may be cut short, or
// only mention a key. That also leaves a prefix on each line readable, and copes with spaces or \n between the lines.
#pragma once

#include <optional>

#include "common/mask/raw_text.hpp"

namespace sandglass::mask {

class KeyBody {
 public:
  explicit KeyBody(Offset start) : next_(start), last_key_text_(start) {}

  // Reads as far as it can, and returns whether the key may go on.
  bool find(const RawText& window, Stream stream, Findings& findings);
  // The first byte that it has yet to read.
  Offset next() const { return next_; }

 private:
  // Each returns how many bytes it has dealt with: none if it has to see more first.
  std::size_t read_word(std::string_view rest, Stream stream, Findings& findings);
  std::size_t read_separator(std::string_view rest, Stream stream);
  std::size_t hide(std::size_t length, bool full_line, Findings& findings);

  Offset next_;
  Offset last_key_text_;
  bool in_long_word_ = false;
  bool at_line_start_ = true;
  // A key's last line may be of any length, so the line after a full one is suspect. This counts down to its end.
  int suspect_lines_ = 0;
};

}  // namespace sandglass::mask
