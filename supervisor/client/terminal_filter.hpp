// Makes a guest's output safe to show on a terminal. Text, tabs, colours, styles, carriage returns and erasing to the
// end of the line pass; every other control is dropped, and invalid UTF-8 becomes U+FFFD. Every line starts with the
// gutter, again after a carriage return. The output does not depend on how the input is split.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "supervisor/client/text_style.hpp"

namespace sandglass {

class TerminalFilter {
 public:
  // The gutter is written to a terminal in the plain style, and must leave it so.
  explicit TerminalFilter(std::string gutter) : gutter_(std::move(gutter)) {}

  std::string feed(std::string_view guest_output);
  // Leaves the terminal plain and at the start of a line, and the filter as if new.
  std::string finish();

 private:
  enum class State : std::uint8_t { text, escape, escape_tail, control_sequence, control_string };
  // Unless the line is open, the cursor is in the first column and the terminal's style is plain.
  enum class Line : std::uint8_t { empty, open, returned };

  std::size_t take_next(std::string_view input);
  void take_character(char32_t code, std::string_view bytes);
  bool continue_sequence(char32_t code);
  void take_control(char32_t code);
  void end_control_sequence(char32_t final_byte);

  void show(std::string_view text);
  void show_style(std::string_view sequence);
  void leave_line(char control, Line next);

  std::string gutter_;
  std::string output_;
  std::string partial_character_;
  State state_ = State::text;
  std::size_t sequence_length_ = 0;
  std::string parameters_;
  TextStyle style_;
  Line line_ = Line::empty;
  bool line_styled_ = false;
};

}  // namespace sandglass
