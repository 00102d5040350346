#include "supervisor/mcp/tools.hpp"

#include <fmt/core.h>

#include <thread>

#include "common/base/text.hpp"
#include "supervisor/client/remote.hpp"

namespace sandglass::mcp {
namespace {

const char* advice_for(const Failure& failure) {
  switch (code_named(failure.code)) {
    case Code::concurrent_limit:
      return "Release a sandbox that you no longer need; get_sandbox lists them.";
    case Code::quota_exceeded:
      return "Trying again will not help. Tell the user, since only the operator can raise the budget.";
    case Code::resources_exceed_limit:
    case Code::execution_ttl_exceeds_limit:
      return "Ask for less; sandbox_options shows what is allowed.";
    case Code::image_not_built:
    case Code::image_not_found:
      return "sandbox_options lists the images that are ready. Only the user can build another.";
    case Code::sandbox_ended:
      return "Its files are gone, but read_log still works. Start another with request_sandbox.";
    case Code::disk_full:
      return "Remove files, or request a sandbox of a larger class.";
    case Code::forbidden:
      return failure.error_name ? R"(Work beneath /workspace, or give "user": "root".)"
                                : "Tell the user if you need this.";
    default:
      return "";
  }
}

}  // namespace

// The operator could reach every account's.
bool Invocation::may_reach(const SandboxRecord& record) const {
  return record.project == grant.project && (is_remote() || record.account == local_account);
}

SandboxRecord Invocation::sandbox() {
  const auto id = argument("sandbox").value();
  try {
    if (auto record = api.sandbox(id); may_reach(record)) return record;
  } catch (const Error& error) {
    if (error.code() != Code::not_found) throw;
  }
  throw Error(Code::not_found, fmt::format("there is no sandbox {} in the project {}; get_sandbox lists them",
                                           in_quotes(id), in_quotes(grant.project)));
}

void Invocation::wait_until(const std::function<bool()>& done) const {
  const auto patience = argument<Duration>("wait").value_or(usual_patience);
  for (const auto start = steady_now(); !done() && !cancelled.stop_requested() && elapsed_since(start) < patience;) {
    std::this_thread::sleep_for(std::clamp<Duration>(elapsed_since(start) / 16, 2ms, 500ms));
  }
}

std::string explain(const std::exception& exception) {
  const auto failure = Failure::of(exception);
  return std::string(trim(fmt::format("{}: {}\n{}", failure.code, failure.message, advice_for(failure))));
}

}  // namespace sandglass::mcp
