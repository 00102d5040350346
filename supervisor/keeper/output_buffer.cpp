#include "supervisor/keeper/output_buffer.hpp"

#include <algorithm>

namespace sandglass {

void OutputBuffer::append(const Frame& frame) {
  constexpr std::size_t small_block = 8192;
  if (blocks_.empty() || blocks_.back().frames.size() + frame.payload.size() > small_block) blocks_.push_back({end_});
  append_frame(blocks_.back().frames, frame);
  end_ += frame.payload.size();
  memory_ += frame_header_size + frame.payload.size();
}

std::uint64_t OutputBuffer::read(std::uint64_t offset, const std::function<void(const Frame&)>& visit) const {
  const auto& block = *std::prev(std::ranges::upper_bound(blocks_, offset, {}, &Block::offset));
  auto position = block.offset;
  auto rest = block.frames.view();
  while (const auto frame = take_frame(rest)) {
    const auto skipped = offset > position ? offset - position : 0;
    if (skipped < frame->payload.size()) visit({frame->type, 0, frame->payload.substr(skipped)});
    position += frame->payload.size();
  }
  return position;
}

void OutputBuffer::trim(std::uint64_t offset, std::size_t memory) {
  while (!blocks_.empty() && memory_ > memory && (blocks_.size() > 1 ? blocks_[1].offset : end_) <= offset) {
    memory_ -= blocks_.front().frames.size();
    blocks_.pop_front();
  }
}

}  // namespace sandglass
