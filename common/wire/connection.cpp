#include "common/wire/connection.hpp"

#include <unistd.h>

#include <poll.h>
#include <cerrno>
#include <utility>
#include "common/base/error.hpp"

namespace sandglass {

Connection::Connection(Loop& loop, Fd fd, std::size_t payload_limit, Handlers handlers)
    : fd_(std::move(fd)),
      payload_limit_(payload_limit),
      handlers_(std::move(handlers)),
      watch_(loop, fd_.get()),
      reading_(loop, [this] { read(); }),
      writing_(loop, [this] { write(); }) {
  set_nonblocking(fd_.get());
  reading_.schedule();
}

void Connection::send(const Frame& frame) {
  if (ended_) return;
  append_frame(held_ ? *held_ : output_, frame);
  if (!blocked_) writing_.schedule();
}

void Connection::release() {
  if (const auto held = std::exchange(held_, std::nullopt); held && !held->empty()) output_.append(held->view());
  if (!blocked_) writing_.schedule();
}

void Connection::await_frame() {
  const auto await = [this](short events) {
    pollfd port{fd_.get(), events};
    ::poll(&port, 1, -1);
  };
  while (check(output_.drain_into(fd_.get()), "write a frame") >= 0 && !output_.empty()) await(POLLOUT);
  for (auto waiting = input_.view(); !take_frame(waiting, payload_limit_); waiting = input_.view()) {
    await(POLLIN);
    const auto room = input_.prepare(max_data_payload);
    const auto count = ::read(fd_.get(), room.data(), room.size());
    if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR)) return;
    input_.commit(count < 0 ? 0 : static_cast<std::size_t>(count));
  }
}

void Connection::resume_reading() {
  if (std::exchange(paused_, false)) reading_.schedule();
}

// Returns whether to go on reading.
bool Connection::dispatch() {
  try {
    while (!ended_ && !paused_) {
      const auto frame = take_frame(input_, payload_limit_);
      if (!frame) return true;
      handlers_.on_frame(*frame);
    }
  } catch (const std::exception& cause) {
    end(&cause);
  }
  return false;
}

void Connection::read() {
  constexpr std::ptrdiff_t page = 4096;  // All that a virtio port gives in one read.
  // A turn is bounded, so that a peer which never stops sending starves nothing else.
  for (std::size_t taken = 0; dispatch();) {
    if (taken >= max_data_payload) break;
    const auto room = input_.prepare(taken == 0 && input_.empty() ? 4 * page : max_data_payload / 2);
    const auto count = ::read(fd_.get(), room.data(), room.size());
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) break;
    if (count <= 0) {
      end(nullptr);
      return;
    }
    input_.commit(static_cast<std::size_t>(count));
    taken += count < page ? max_data_payload : static_cast<std::size_t>(count);
  }
  if (!ended_ && !paused_) watch_.when_readable([this] { read(); });
}

void Connection::write() {
  if (ended_) return;
  if (output_.drain_into(fd_.get()) < 0) {
    end(nullptr);
    return;
  }
  blocked_ = !output_.empty();
  if (blocked_) {
    watch_.when_writable([this] { write(); });
  } else {
    handlers_.on_drained();
  }
}

void Connection::end(const std::exception* cause) {
  if (!std::exchange(ended_, true)) handlers_.on_end(cause);
}

}  // namespace sandglass
