// Bytes that are added at the back and taken from the front, in one piece of memory.
#pragma once

#include <memory>
#include <span>
#include <string_view>

namespace sandglass {

class ByteQueue {
 public:
  std::string_view view() const { return {bytes_.get() + begin_, size()}; }
  std::size_t size() const { return end_ - begin_; }
  bool empty() const { return begin_ == end_; }

  void append(std::string_view bytes);
  // Room for at least `count` bytes, of which `commit` adds those that were filled. It invalidates earlier views.
  std::span<char> prepare(std::size_t count);
  void commit(std::size_t count) { end_ += count; }
  // Leaves earlier views valid.
  void consume(std::size_t count) { begin_ += count; }

  // Writes to a non-blocking descriptor until it is full. Returns the count, or -1 and errno if it is broken.
  std::ptrdiff_t drain_into(int fd);

 private:
  std::unique_ptr<char[]> bytes_;
  std::size_t capacity_ = 0;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
};

}  // namespace sandglass
