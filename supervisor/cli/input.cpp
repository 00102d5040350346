#include "supervisor/cli/input.hpp"

namespace sandglass {

// Each piece says where it belongs, so sending one again is harmless.
void send_input(Api& api, const std::string& path, int fd) {
  constexpr int piece_size = 1 << 20;
  ByteQueue buffer;
  const auto room = buffer.prepare(piece_size);
  ::fcntl(fd, F_SETPIPE_SZ, piece_size);
  for (std::uint64_t offset = 0;;) {
    const auto count = read_some(fd, room);
    const StringMap query{{"offset", std::to_string(offset)}, {"eof", count == 0 ? "true" : "false"}};
    const auto command = api.ask<CommandRecord>({"POST", path + "/stdin", query, {}, {room.data(), count}});
    if (count == 0 || command.result) return;
    offset += count;
  }
}

}  // namespace sandglass
