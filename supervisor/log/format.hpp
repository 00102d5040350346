// A log file, version 1: `log_magic`, then blocks, each a BlockHeader and its payload. Blocks are only appended, so a
// reader needs no lock, and takes a block that is not all there for the end.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

namespace sandglass {

constexpr std::string_view log_magic = "SGLOG 1\n";

enum class LogKind : std::uint8_t {
  out,
  err,
  start,  // The payload is a CommandRecord, as MessagePack.
  end,    // The same, with the result.
  note,   // A line from Sandglass, such as how much was left out here.
};
inline std::span<const std::string_view> names_of(LogKind /*tag*/) {
  static constexpr auto names = std::to_array<std::string_view>({"stdout", "stderr", "start", "end", "note"});
  return names;
}

constexpr bool is_output(LogKind kind) { return kind == LogKind::out || kind == LogKind::err; }

struct BlockHeader {
  std::int64_t unix_milliseconds;
  std::uint32_t command;  // Counted from 1. 0 is the sandbox itself.
  std::uint32_t size;
  std::uint32_t stored_size;  // If it is less than `size`, the payload is compressed with zstd.
  LogKind kind;
  std::array<std::uint8_t, 3> reserved;
};
static_assert(sizeof(BlockHeader) == 24);

constexpr std::uint32_t max_block_size = 4U << 20U;

}  // namespace sandglass
