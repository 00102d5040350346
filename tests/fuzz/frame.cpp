// Frames are taken the same way however the bytes arrive, and encode back to those bytes.
#include "common/wire/frame.hpp"

#include "tests/fuzz/fuzz.hpp"

namespace sandglass {

std::vector<std::string> fuzz_seeds() {
  return {frame_bytes(FrameType::data, "some output") + frame_bytes(FrameType::close)};
}

void fuzz(std::string_view input) {
  constexpr std::size_t limit = 1000;
  ByteQueue arrived;
  ByteQueue encoded;
  for (auto rest = input; !rest.empty();) {
    const auto piece = rest.substr(0, static_cast<unsigned char>(rest.back() ^ rest.front()) + 1);
    rest.remove_prefix(piece.size());
    arrived.append(piece);
    while (const auto frame = take_frame(arrived, limit)) {
      require(frame->payload.size() <= limit);
      append_frame(encoded, *frame);
    }
  }
  require(std::string(encoded.view()).append(arrived.view()) == input);
}

}  // namespace sandglass
