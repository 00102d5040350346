// `mask`, `serve`, `doctor`, `drain` and `shutdown`.
#include <unistd.h>

#include <fmt/core.h>
#include "common/base/text.hpp"
#include "supervisor/cli/api.hpp"
#include "supervisor/cli/mask_command.hpp"
#include "supervisor/cli/print.hpp"
#include "supervisor/cli/subcommands.hpp"
#include "supervisor/client/remote.hpp"
#include "supervisor/host/paths.hpp"
#include "supervisor/spec/findings.hpp"
#include "supervisor/spec/requests.hpp"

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

// A service has another user, home and cgroup than this process, so it examines itself.
int doctor(Arguments& arguments) {
  if (!uses_service()) return become_supervisor("doctor", arguments);
  bool json = false;
  arguments.json_flag(json);
  arguments.parse();
  const auto findings = Api().ask<std::vector<Finding>>({"POST", "/v1/doctor"});
  if (json) print_json(findings);
  for (const auto& finding : findings) print(json ? "" : finding.line());
  return exit_code_of(findings);
}

int drain(Arguments& arguments) {
  bool wait = false;
  bool cancel = false;
  bool json = false;
  arguments.flag("--wait", wait, "Return only when no sandbox is queued or has a VM");
  arguments.flag("--cancel", cancel, "Take new work again");
  arguments.json_flag(json);
  arguments.parse();
  if (wait && cancel) throw Error(Code::invalid_argument, "--wait and --cancel do not go together");
  Api api;
  auto status = api.ask<DrainStatus>({cancel ? "DELETE" : "PUT", "/v1/drain"});
  say(cancel ? "taking new work again"
             : fmt::format("taking no new work until `drain --cancel`; still at work: {}", status.at_work));
  if (wait) status = api.ask<DrainStatus>({"GET", "/v1/drain", {{"wait", "true"}}});
  if (wait && !status.draining) throw Error(Code::conflict, "the drain was cancelled");
  if (json) print_json(status);
  return 0;
}

int shutdown(Arguments& arguments) {
  arguments.parse();
  try {
    remote_client().value_or(HttpClient(connect_to_running_supervisor)).call({"DELETE", "/v1/supervisor"});
  } catch (const ConnectionLost&) {  // NOLINT(bugprone-empty-catch): it has exited, or there was none.
  }
  return 0;
}

}  // namespace sandglass::cli
