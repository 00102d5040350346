#include <unistd.h>

#include <cstdio>
#include <string_view>

#include "agent/agent.hpp"
#include "agent/boot/init.hpp"
#include "agent/boot/port.hpp"
#include "agent/files/tool.hpp"

int main(int /*count*/, char** arguments) {
  using namespace sandglass;
  if (arguments[0] == std::string_view(tool_program_name)) return run_tool();
  if (::getpid() != 1) {
    std::fputs("sandglass-agent " SANDGLASS_VERSION " runs only as the first process of a guest\n", stderr);
    return 1;
  }
  try {
    Fd own_program = open_file("/init", O_PATH);
    start_system();
    Agent(std::move(own_program), open_port()).run();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "sandglass-agent: %s\n", error.what());
  }
  return 1;  // The kernel panics when its first process ends, which stops the VM.
}
