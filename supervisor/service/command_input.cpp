#include "supervisor/service/command_input.hpp"

namespace sandglass {

CommandRecord feed_command(const std::shared_ptr<LiveSandbox>& sandbox, const CommandInput& input, Caller caller) {
  SandboxCall command(sandbox, {.operation = Operation::input, .name = input.name, .offset = input.offset}, caller);
  command.send_input(input.bytes);
  if (input.ends) command.send(FrameType::end);
  command.send(FrameType::close);
  return command.result<CommandRecord>();
}

}  // namespace sandglass
