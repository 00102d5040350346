#include "supervisor/service/cells.hpp"

#include <fmt/core.h>

#include "common/base/text.hpp"
#include "supervisor/policy/time.hpp"

namespace sandglass {
namespace {

constexpr std::string_view cell_program =
#include "cell.py.inc"
    ;

// The program is in the environment, which keeps it out of the command line that the log shows.
constexpr const char* starter = R"(exec python3 -I -S -c "$SANDGLASS_CELL" "$@")";
constexpr const char* if_ever_used = R"([ -d "$HOME/.sandglass-cells" ] || exit 0; )";
// For starting an interpreter, and for interrupting one.
constexpr Duration allowance = 3min;
constexpr Duration time_to_move_variables = 30min;
constexpr std::size_t longest_cell_output = 32UL << 20U;
constexpr char result_mark = '\x1e';

SandboxCall::Collected run_program(const std::shared_ptr<LiveSandbox>& sandbox, const std::string& script,
                                   std::vector<std::string> arguments, Duration timeout, Caller caller) {
  arguments.insert(arguments.begin(), {"sh", "-c", script, "cell"});
  const CommandSpec command{.argv = std::move(arguments),
                            .env = {{"SANDGLASS_CELL", std::string(cell_program)}},
                            .timeout = timeout,
                            .only_logged = true};
  const KeeperRequest request{Operation::start, std::string(cell_prefix) + random_id(10), command};
  auto reply = SandboxCall(sandbox, request, caller).collect(longest_cell_output);
  const auto& result = reply.record.result.value();
  if (result.succeeded()) return reply;
  const auto cause = result.exit_code == 127 ? "the image has no Python; use --image data" : trim(reply.errors);
  throw Error(result.exit_code == 3 ? Code::resources_exceed_limit : Code::conflict,
              cause.empty() ? "the interpreter " + describe(result) : std::string(cause.substr(0, 2048)));
}

std::vector<std::string> move_variables(const std::shared_ptr<LiveSandbox>& sandbox, std::vector<std::string> arguments,
                                        Caller caller) {
  const auto reply =
      run_program(sandbox, std::string(if_ever_used) + starter, std::move(arguments), time_to_move_variables, caller);
  const auto names = split(reply.out, '\n');
  return {names.begin(), names.end()};
}

}  // namespace

CellResult run_cell(const std::shared_ptr<LiveSandbox>& sandbox, const CellRequest& request, const Policy& policy,
                    const TimeRules& rules, Caller caller) {
  constexpr std::size_t longest_argument = 100'000;
  if (request.code.find('\0') != std::string::npos)
    throw Error(Code::invalid_argument, "the code has a NUL byte", "/code");
  if (request.timeout && *request.timeout < 100ms)
    throw Error(Code::invalid_argument, "a timeout must be at least 100ms", "/timeout");
  const auto timeout = exec_limit_for(request.timeout, rules.cell, policy).value();
  std::vector<std::string> arguments{"run", std::string(name_of(request.language)), std::to_string(timeout.count())};
  for (std::size_t at = 0; at < request.code.size(); at += longest_argument)
    arguments.push_back(request.code.substr(at, longest_argument));
  auto reply = run_program(sandbox, starter, std::move(arguments), timeout + allowance, caller);
  const auto mark = reply.out.rfind(result_mark);
  if (mark == std::string::npos) throw Error(Code::conflict, "the interpreter gave no result");
  auto result = decode<CellResult>(std::string_view(reply.out).substr(mark + 1), Encoding::json);
  result.out = reply.out.substr(0, mark);
  result.err = std::move(reply.errors);
  return result;
}

std::vector<std::string> store_variables(const std::shared_ptr<LiveSandbox>& sandbox, ByteSize limit, Caller caller) {
  return move_variables(sandbox, {"store", std::to_string(limit.bytes), to_text(limit)}, caller);
}

std::vector<std::string> load_variables(const std::shared_ptr<LiveSandbox>& sandbox, Caller caller) {
  return move_variables(sandbox, {"load"}, caller);
}

}  // namespace sandglass
