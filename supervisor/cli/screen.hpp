// Shows a guest's output. Where it goes to a terminal it is filtered, and anywhere else it is exact.
#pragma once

#include <optional>

#include "supervisor/client/terminal_filter.hpp"

namespace sandglass {

class Screen {
 public:
  enum class Style : std::uint8_t {
    exact,
    filtered,
    // Filtered, and marked off from Sandglass's own lines.
    framed,
  };

  explicit Screen(Style style);
  Screen(const Screen&) = delete;
  Screen& operator=(const Screen&) = delete;
  ~Screen();

  void write(int fd, std::string_view bytes);
  // Before a line of Sandglass's own.
  void end_line();

 private:
  TerminalFilter filter_;
  bool filters_stdout_;
  bool filters_stderr_;
  int filtered_fd_ = -1;
  bool stderr_line_open_ = false;
};

}  // namespace sandglass
