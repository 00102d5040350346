#include "supervisor/cli/screen.hpp"

#include <unistd.h>

#include <utility>

#include "common/base/fd.hpp"

namespace sandglass {

Screen::Screen(Style style)
    : filter_(style == Style::framed ? "\x1b[2m│ \x1b[0m" : ""),
      filters_stdout_(style != Style::exact && ::isatty(STDOUT_FILENO) != 0),
      filters_stderr_(style != Style::exact && ::isatty(STDERR_FILENO) != 0) {}

Screen::~Screen() {
  stderr_line_open_ = false;  // Exact output gets no newline that nothing is to follow.
  end_line();
}

void Screen::write(int fd, std::string_view bytes) {
  if (fd == STDOUT_FILENO ? filters_stdout_ : filters_stderr_) {
    write_all(filtered_fd_ = fd, filter_.feed(bytes));
    return;
  }
  write_all(fd, bytes);
  if (fd == STDERR_FILENO && !bytes.empty()) stderr_line_open_ = !bytes.ends_with('\n');
}

void Screen::end_line() {
  const auto rest = filter_.finish();
  if (!rest.empty()) std::ignore = ::write(filtered_fd_, rest.data(), rest.size());
  if (std::exchange(stderr_line_open_, false)) std::ignore = ::write(STDERR_FILENO, "\n", 1);
}

}  // namespace sandglass
