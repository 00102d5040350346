#pragma once

#include "supervisor/service/commands.hpp"

namespace sandglass {

struct CommandInput {
  std::string name;
  ByteSource bytes;
  bool ends = false;
  std::optional<std::uint64_t> offset;  // Of the first byte, which makes a retry safe.
};

// Writes to the standard input of a command or a tunnel. Returns early if that has ended.
CommandRecord feed_command(const std::shared_ptr<LiveSandbox>& sandbox, const CommandInput& input, Caller caller);

}  // namespace sandglass
