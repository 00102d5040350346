// The latest output of a command, in order. An offset counts the bytes of both its streams.
#pragma once

#include <deque>
#include <functional>

#include "common/wire/frame.hpp"

namespace sandglass {

class OutputBuffer {
 public:
  explicit OutputBuffer(std::uint64_t start = 0) : end_(start) {}

  std::uint64_t begin() const { return blocks_.empty() ? end_ : blocks_.front().offset; }
  std::uint64_t end() const { return end_; }
  std::size_t memory() const { return memory_; }

  void append(const Frame& frame);
  // Gives some frames from `offset` on, which is within the buffer, and returns the offset after them.
  std::uint64_t read(std::uint64_t offset, const std::function<void(const Frame&)>& visit) const;
  // Forgets what lies wholly before `offset`, while more than `memory` is held.
  void trim(std::uint64_t offset, std::size_t memory);

 private:
  struct Block {
    std::uint64_t offset;
    ByteQueue frames;
  };

  std::deque<Block> blocks_;
  std::uint64_t end_;
  std::size_t memory_ = 0;
};

}  // namespace sandglass
