// `mask`, `serve`, `doctor` and `shutdown`.
#include <unistd.h>

#include "common/base/text.hpp"
#include "supervisor/cli/api.hpp"
#include "supervisor/cli/mask_command.hpp"
#include "supervisor/cli/subcommands.hpp"
#include "supervisor/client/remote.hpp"
#include "supervisor/host/paths.hpp"

namespace sandglass::cli {
namespace {

int become_supervisor(const char* subcommand, const Arguments& arguments) {
  const auto program = own_program("sandglass-supervisor");
  std::vector<std::string> words{program, subcommand};
  words.insert(words.end(), arguments.words().begin(), arguments.words().end());
  return check(::execv(program.c_str(), c_strings(words).data()), "run", program);
}

}  // namespace

int mask(Arguments& arguments) {
  std::string file;
  bool no_shapes = false;
  arguments.required("--secrets-file", file, "A JSON array of the secrets");
  arguments.flag("--no-shapes", no_shapes, "Leave undeclared tokens alone");
  arguments.parse();
  return run_mask(file, no_shapes ? Shapes::keep : Shapes::mask);
}

int serve(Arguments& arguments) { return become_supervisor("serve", arguments); }

int doctor(Arguments& arguments) { return become_supervisor("doctor", arguments); }

int shutdown(Arguments& arguments) {
  arguments.parse();
  try {
    remote_client().value_or(HttpClient(connect_to_running_supervisor)).call({"DELETE", "/v1/supervisor"});
  } catch (const ConnectionLost&) {  // NOLINT(bugprone-empty-catch): it has exited, or there was none.
  }
  return 0;
}

}  // namespace sandglass::cli
