#include <unistd.h>

#include <cstdio>
#include <map>
#include <string_view>

#include "agent/agent.hpp"
#include "agent/boot/devices.hpp"
#include "agent/boot/init.hpp"
#include "agent/boot/systemd.hpp"
#include "agent/container/verbs.hpp"
#include "agent/files/tool.hpp"

namespace sandglass {
namespace {

void serve() { Agent(open_file("/proc/self/exe", O_PATH), open_port()).run(); }

// The kernel gives its first process the words of its command line that it does not know, so those are no error.
void carry_out(const std::vector<std::string>& words) {
  const std::map<std::string, void (*)(const std::string&)> on_folder{
      {"apply-layer", add_layer}, {"make-bootable", make_bootable}, {"enter-container", enter_container}};
  if (words == std::vector<std::string>{"--version"}) {
    std::puts("sandglass-agent " SANDGLASS_VERSION);
  } else if (::getpid() == 1) {
    start_system();
    image_has_systemd() ? become_systemd() : offer_commands_to_oom_killer();
    serve();
  } else if (!is_guest()) {
    throw Error(Code::invalid_argument, "this runs only in a guest");
  } else if (words == std::vector<std::string>{"service"}) {
    start_as_service();
    serve();
  } else if (words.size() == 2 && on_folder.contains(words[0])) {
    on_folder.at(words[0])(words[1]);
  } else {
    throw Error(Code::invalid_argument, "unknown arguments");
  }
}

}  // namespace
}  // namespace sandglass

int main(int count, char** arguments) {
  using namespace sandglass;
  if (arguments[0] == std::string_view(tool_program_name)) return run_tool();
  try {
    carry_out({arguments + 1, arguments + count});
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "sandglass-agent: %s\n", error.what());
    return 1;  // The kernel panics when its first process ends, which stops the VM.
  }
}
