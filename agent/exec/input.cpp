#include "agent/exec/input.hpp"

#include <unistd.h>

#include <utility>

namespace sandglass {

Input::Input(Loop& loop, Stream& stream, Fd fd, bool terminal)
    : stream_(stream), fd_(std::move(fd)), terminal_(terminal), watch_(std::in_place, loop, fd_.get()) {
  set_nonblocking(fd_.get());
}

void Input::write(std::string_view bytes) {
  if (!fd_) {
    stream_.consumed(bytes.size());
    return;
  }
  if (bytes.size() >= 32UL << 10U && !std::exchange(enlarged_, true)) ::fcntl(fd_.get(), F_SETPIPE_SZ, 1 << 19);
  const auto direct = queue_.empty() ? ::write(fd_.get(), bytes.data(), bytes.size()) : 0;
  if (direct > 0) {
    stream_.consumed(static_cast<std::size_t>(direct));
    bytes.remove_prefix(static_cast<std::size_t>(direct));
  }
  queue_.append(bytes);
  pump();
}

void Input::finish() {
  if (!fd_) return;
  finished_ = true;
  pump();
}

void Input::pump() {
  const auto queued = queue_.size();
  if (queue_.drain_into(fd_.get()) < 0 || (finished_ && queue_.empty())) close();
  stream_.consumed(queued - queue_.size());
  if (!queue_.empty()) watch_->when_writable([this] { pump(); });
}

void Input::close() {
  if (terminal_) std::ignore = ::write(fd_.get(), "\x04", 1);  // A terminal has no end of file but this key.
  watch_.reset();
  fd_.reset();
  queue_ = {};
}

}  // namespace sandglass
