#include "common/wire/frame.hpp"

#include <fmt/core.h>

#include <bit>
#include <cstring>

#include "common/base/error.hpp"

namespace sandglass {
namespace {

struct Header {
  std::uint32_t length : 24;
  std::uint32_t type : 8;
  std::uint32_t stream;
};
static_assert(sizeof(Header) == frame_header_size && std::endian::native == std::endian::little);

}  // namespace

void append_frame(ByteQueue& queue, const Frame& frame) {
  if (frame.payload.size() > max_payload) throw Error(Code::payload_too_large, "a message is too large for a frame");
  const Header header{static_cast<std::uint32_t>(frame.payload.size()), static_cast<std::uint8_t>(frame.type),
                      frame.stream};
  queue.prepare(sizeof header + frame.payload.size());
  queue.append({reinterpret_cast<const char*>(&header), sizeof header});
  queue.append(frame.payload);
}

std::string frame_bytes(FrameType type, std::string_view payload) {
  ByteQueue queue;
  append_frame(queue, {type, 0, payload});
  return std::string(queue.view());
}

std::optional<Frame> take_frame(ByteQueue& queue, std::size_t limit) {
  auto bytes = queue.view();
  const auto frame = take_frame(bytes, limit);
  queue.consume(queue.size() - bytes.size());
  return frame;
}

std::optional<Frame> take_frame(std::string_view& bytes, std::size_t limit) {
  Header header{};
  if (bytes.size() < sizeof header) return std::nullopt;
  std::memcpy(&header, bytes.data(), sizeof header);
  const std::size_t length = header.length;
  if (length > limit) violation(fmt::format("a frame of {} bytes, over the limit of {}", length, limit));
  if (bytes.size() < sizeof header + length) return std::nullopt;
  const Frame frame{static_cast<FrameType>(header.type), header.stream, bytes.substr(sizeof header, length)};
  bytes.remove_prefix(sizeof header + length);
  return frame;
}

void violation(const std::string& what) { throw Error(Code::protocol_violation, what); }

}  // namespace sandglass
