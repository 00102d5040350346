// The colours and styles that a terminal's SGR sequences (ESC [ ... m) have put in force, in bounded memory.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace sandglass {

class TextStyle {
 public:
  // Takes the parameters of one sequence. Returns a sequence of those that are colours or styles, or nothing.
  std::string apply(std::string_view parameters);

  bool is_plain() const { return settings_.empty(); }
  // The sequence that takes a plain terminal to this style, or nothing.
  std::string sequence() const;

 private:
  bool apply_setting(std::string_view setting);

  std::map<int, std::string> settings_;  // By the aspect that each sets.
};

}  // namespace sandglass
