// Frames: the unit on the guest's port, on a keeper's socket, and in streamed API replies.
// A frame is 8 bytes, little-endian (24 bits of length, 8 of type, 32 of stream number), and then its payload.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "common/base/byte_queue.hpp"

namespace sandglass {

// The numbers are stored in images and running keepers: add, but never renumber.
enum class FrameType : std::uint8_t {
  // About the whole connection, on stream 0.
  hello = 1,
  configure = 2,
  heartbeat = 3,
  quiesce = 4,
  status = 5,
  collected = 6,
  // About one stream.
  open = 16,
  data = 17,
  error_data = 18,
  end = 19,
  credit = 20,
  control = 21,
  started = 22,
  result = 23,
  failure = 24,
  close = 25,
  mailed = 26,
};

constexpr std::size_t frame_header_size = 8;
constexpr std::size_t max_data_payload = 256UL << 10U;
// A command with its arguments is the largest message. Only the host may send one this large.
constexpr std::size_t max_payload = 8UL << 20U;

struct Frame {
  FrameType type;
  std::uint32_t stream = 0;
  std::string_view payload;

  bool carries_data() const { return type == FrameType::data || type == FrameType::error_data; }
};

void append_frame(ByteQueue& queue, const Frame& frame);
std::string frame_bytes(FrameType type, std::string_view payload = {});

// Takes the first frame if all of it is there. Its payload is valid until the queue is next added to.
// A frame that announces more than `limit` bytes is refused at once.
std::optional<Frame> take_frame(ByteQueue& queue, std::size_t limit = max_payload);
std::optional<Frame> take_frame(std::string_view& bytes, std::size_t limit = max_payload);

// Throws Error with Code::protocol_violation.
[[noreturn]] void violation(const std::string& what);

// For the few payloads that are a number or a plain struct.
template <typename Value>
std::string bytes_of(const Value& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}
template <typename Value>
Value exactly(std::string_view payload) {
  Value value{};
  if (payload.size() != sizeof value) violation("a frame of the wrong size");
  payload.copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

}  // namespace sandglass
