#include "supervisor/client/terminal_filter.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "common/base/text.hpp"

namespace sandglass {
namespace {

constexpr std::size_t longest_sequence = 8192;
constexpr std::size_t longest_parameters = 128;

constexpr char32_t escape = 0x1b;
constexpr char32_t replacement = 0xfffd;
constexpr std::string_view replacement_bytes = "\xEF\xBF\xBD";

constexpr bool within(char32_t code, char32_t first, char32_t last) { return code >= first && code <= last; }
constexpr bool is_c1(char32_t code) { return within(code, 0x80, 0x9f); }
constexpr bool is_control(char32_t code) { return code < ' ' || code == 0x7f || is_c1(code); }

// Marks that change the direction of text, and the separators of lines and paragraphs.
constexpr bool rearranges_text(char32_t code) {
  return code == 0x61c || within(code, 0x200e, 0x200f) || within(code, 0x2028, 0x202e) || within(code, 0x2066, 0x2069);
}

// What may follow an escape to open a string: OSC, DCS, SOS, PM, APC, and the title of screen and tmux.
bool opens_string(char32_t code) { return std::u32string_view(U"]PX^_k").find(code) != std::u32string_view::npos; }

std::size_t plain_prefix_length(std::string_view text) {
  return std::ranges::find_if_not(text, [](unsigned char byte) { return within(byte, ' ', '~'); }) - text.begin();
}

// How long a character with this first byte claims to be.
std::size_t claimed_length(unsigned char first) { return within(first, 0xc2, 0xf4) ? std::countl_one(first) : 1; }

// The first byte of `text` and the continuation bytes that belong to it, valid or not.
std::string_view first_character(std::string_view text) {
  const auto most = std::min(claimed_length(text.front()), text.size());
  std::size_t length = 1;
  while (length < most && within(static_cast<unsigned char>(text[length]), 0x80, 0xbf)) ++length;
  return text.substr(0, length);
}

// A lone byte from 0x80 to 0x9f is read as the 8-bit control that some terminals would take it for.
char32_t code_of(std::string_view character) {
  const auto first = static_cast<unsigned char>(character.front());
  if (first < 0xa0) return first;
  if (utf8_length(character) == 0) return replacement;
  char32_t code = first & (0x7fU >> character.size());
  for (const char byte : character.substr(1)) code = code << 6U | (byte & 0x3fU);
  return code;
}

}  // namespace

std::string TerminalFilter::feed(std::string_view guest_output) {
  std::string joined = std::exchange(partial_character_, {});
  if (!joined.empty()) guest_output = joined.append(guest_output);
  output_.reserve(guest_output.size() + guest_output.size() / 2);
  while (!guest_output.empty()) guest_output.remove_prefix(take_next(guest_output));
  return std::exchange(output_, {});
}

std::string TerminalFilter::finish() {
  if (!partial_character_.empty()) take_character(replacement, replacement_bytes);
  if (line_ != Line::empty) leave_line('\n', Line::empty);
  partial_character_.clear();
  state_ = State::text;
  style_ = {};
  return std::exchange(output_, {});
}

// Takes a run of plain text or one character, and returns its length.
std::size_t TerminalFilter::take_next(std::string_view input) {
  if (const auto length = state_ == State::text ? plain_prefix_length(input) : 0; length > 0) {
    show(input.substr(0, length));
    return length;
  }
  const auto character = first_character(input);
  if (character.size() == input.size() && character.size() < claimed_length(input.front())) {
    partial_character_ = character;
  } else {
    const auto code = code_of(character);
    take_character(code, code == replacement ? replacement_bytes : character);
  }
  return character.size();
}

void TerminalFilter::take_character(char32_t code, std::string_view bytes) {
  if (state_ != State::text && ++sequence_length_ <= longest_sequence && continue_sequence(code)) return;
  state_ = State::text;
  if (is_control(code)) {
    take_control(code);
  } else if (!rearranges_text(code)) {
    show(bytes);
  }
}

// False if the character ends the sequence without being part of it. That covers a string's terminators, which are
// then dropped like any other control.
bool TerminalFilter::continue_sequence(char32_t code) {
  constexpr std::u32string_view string_endings = U"\a\n\x18\x1a\x1b\x9c";
  if (state_ == State::control_string) return string_endings.find(code) == std::u32string_view::npos;
  if (!within(code, ' ', '~')) return false;
  if (state_ == State::control_sequence) {
    if (code >= '@') {
      end_control_sequence(code);
    } else {
      parameters_ += static_cast<char>(code);
    }
  } else if (state_ == State::escape && code == '[') {
    state_ = State::control_sequence;
  } else if (state_ == State::escape && opens_string(code)) {
    state_ = State::control_string;
  } else {
    state_ = code < '0' ? State::escape_tail : State::text;
  }
  return true;
}

void TerminalFilter::take_control(char32_t code) {
  if (code == '\t') {
    show("\t");
  } else if (code == '\n') {
    if (line_ == Line::empty) show({});
    leave_line('\n', Line::empty);
  } else if (code == '\r' && line_ == Line::open) {
    leave_line('\r', Line::returned);
  } else if (code == escape || is_c1(code)) {
    state_ = State::escape;
    sequence_length_ = 0;
    // A C1 control is short for an escape and a letter. The mark keeps what it starts from passing.
    parameters_ = is_c1(code) ? "?" : "";
    if (is_c1(code)) continue_sequence(code - 0x40);
  }
}

void TerminalFilter::end_control_sequence(char32_t final_byte) {
  state_ = State::text;
  if (final_byte == 'K' && (parameters_.empty() || parameters_ == "0")) {
    show("\x1b[K");
  } else if (final_byte == 'm' && parameters_.size() <= longest_parameters) {
    const auto sequence = style_.apply(parameters_);
    if (line_ == Line::open) show_style(sequence);
  }
}

void TerminalFilter::show(std::string_view text) {
  if (std::exchange(line_, Line::open) != Line::open) {
    output_ += gutter_;
    if (!style_.is_plain()) show_style(style_.sequence());
  }
  output_ += text;
}

void TerminalFilter::show_style(std::string_view sequence) {
  output_ += sequence;
  line_styled_ = line_styled_ || !sequence.empty();
}

// Even a style that seems undone is reset: a terminal that lacks 58 reads 58;5;8 as "conceal", which 59 does not end.
void TerminalFilter::leave_line(char control, Line next) {
  if (std::exchange(line_styled_, false)) output_ += "\x1b[0m";
  output_ += control;
  line_ = next;
}

}  // namespace sandglass
