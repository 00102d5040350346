#include "common/mask/key_body.hpp"

#include <array>

#include "common/mask/alphabet.hpp"
#include "common/mask/visible_text.hpp"

namespace sandglass::mask {
namespace {

constexpr std::size_t long_word = 32;
constexpr std::size_t long_line = 8;
// Room for the headers of an encrypted key, or for a prefix on each line.
constexpr std::size_t longest_interruption = 256;

constexpr std::array<std::string_view, 1> armour{"-----"};
constexpr std::array<std::string_view, 3> line_feeds{"\n", "\\n", "\\\\n"};
constexpr std::array<std::string_view, 3> returns{"\r", "\\r", "\\\\r"};
constexpr std::array<std::string_view, 3> other_line_ends{" -----", "-----", "\x1b"};

// The length of the one of `marks` that starts `text`: 0 if none does, and npos if it is too soon to tell.
std::size_t mark_length(std::string_view text, const auto& marks, Stream stream) {
  for (const std::string_view mark : marks) {
    if (text.starts_with(mark)) return mark.size();
    if (stream == Stream::open && mark.starts_with(text)) return std::string_view::npos;
  }
  return 0;
}

}  // namespace

bool KeyBody::find(const RawText& window, Stream stream, Findings& findings) {
  while (next_ - last_key_text_ <= longest_interruption) {
    const std::string_view rest = window.text().substr(window.position_of(next_));
    if (rest.empty()) return true;
    if (const std::size_t dashes = mark_length(rest, armour, stream); dashes != 0) return dashes > rest.size();
    const bool word = base64_digits.has(rest[0]);
    const std::size_t length = word ? read_word(rest, stream, findings) : read_separator(rest, stream);
    if (length == 0) {
      if (word) findings.hold(next_, rest.size());
      return true;
    }
    next_ += length;
  }
  return false;
}

std::size_t KeyBody::read_word(std::string_view rest, Stream stream, Findings& findings) {
  const std::size_t length = base64_digits.run(rest);
  if (in_long_word_ || length >= long_word) return hide(length, true, findings);
  const std::string_view after = rest.substr(length);
  const std::size_t line_end = std::max({mark_length(after, line_feeds, stream), mark_length(after, returns, stream),
                                         mark_length(after, other_line_ends, stream)});
  if (line_end == std::string_view::npos) return 0;
  const bool full_line = at_line_start_ && length >= long_line;
  if ((line_end > 0 || after.empty()) && (full_line || suspect_lines_ > 0)) return hide(length, full_line, findings);
  at_line_start_ = false;
  return length;
}

std::size_t KeyBody::hide(std::size_t length, bool full_line, Findings& findings) {
  findings.spans.push_back({in_long_word_ ? next_ - 1 : next_, next_ + length});
  last_key_text_ = next_ + length;
  suspect_lines_ = full_line ? 2 : 0;
  in_long_word_ = true;
  at_line_start_ = false;
  return length;
}

std::size_t KeyBody::read_separator(std::string_view rest, Stream stream) {
  in_long_word_ = false;
  const std::size_t line_feed = mark_length(rest, line_feeds, stream);
  const std::size_t length = std::max({line_feed, mark_length(rest, returns, stream), colour_code_length(rest)});
  if (length == std::string_view::npos) return stream == Stream::open ? 0 : 1;
  if (line_feed > 0) {
    at_line_start_ = true;
    suspect_lines_ = std::max(suspect_lines_ - 1, 0);
  }
  return std::max<std::size_t>(length, 1);
}

}  // namespace sandglass::mask
