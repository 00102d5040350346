#include "supervisor/cli/local_terminal.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

namespace sandglass {

TerminalSize terminal_size() {
  for (const int fd : {STDOUT_FILENO, STDIN_FILENO}) {
    if (winsize window{}; ::ioctl(fd, TIOCGWINSZ, &window) == 0 && window.ws_col > 0)
      return {window.ws_row, window.ws_col};
  }
  return {};
}

RawTerminal::RawTerminal() {
  termios settings{};
  if (::tcgetattr(STDIN_FILENO, &settings) != 0) return;
  saved_ = settings;
  ::cfmakeraw(&settings);
  ::tcsetattr(STDIN_FILENO, TCSADRAIN, &settings);
}

RawTerminal::~RawTerminal() {
  if (saved_) ::tcsetattr(STDIN_FILENO, TCSADRAIN, &*saved_);
}

}  // namespace sandglass
