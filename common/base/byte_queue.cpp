#include "common/base/byte_queue.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace sandglass {

void ByteQueue::append(std::string_view bytes) { commit(bytes.copy(prepare(bytes.size()).data(), bytes.size())); }

std::span<char> ByteQueue::prepare(std::size_t count) {
  constexpr std::size_t kept_when_idle = 2UL << 20U;
  if (empty()) {
    begin_ = end_ = 0;
    if (capacity_ > kept_when_idle) capacity_ = 0;
  }
  if (capacity_ - end_ < count) {
    const auto held = view();
    if (begin_ >= held.size() && capacity_ - held.size() >= count) {
      held.copy(bytes_.get(), held.size());
    } else {
      capacity_ = held.size() * 2 + count;
      auto larger = std::make_unique_for_overwrite<char[]>(capacity_);
      held.copy(larger.get(), held.size());
      bytes_ = std::move(larger);
    }
    begin_ = 0;
    end_ = held.size();
  }
  return {bytes_.get() + end_, capacity_ - end_};
}

std::ptrdiff_t ByteQueue::drain_into(int fd) {
  std::ptrdiff_t written = 0;
  while (!empty()) {
    const auto count = ::write(fd, view().data(), size());
    if (count < 0) return errno == EAGAIN || errno == EINTR ? written : -1;
    consume(static_cast<std::size_t>(count));
    written += count;
  }
  return written;
}

}  // namespace sandglass
