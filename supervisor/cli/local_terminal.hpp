// The user's terminal, while a guest's program has it.
#pragma once

#include <termios.h>

#include <optional>

#include "common/wire/messages.hpp"

namespace sandglass {

TerminalSize terminal_size();

// Passes every key through, if standard input is a terminal.
class RawTerminal {
 public:
  RawTerminal();
  RawTerminal(const RawTerminal&) = delete;
  RawTerminal& operator=(const RawTerminal&) = delete;
  ~RawTerminal();

 private:
  std::optional<termios> saved_;
};

}  // namespace sandglass
