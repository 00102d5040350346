#include "supervisor/service/push.hpp"

#include <fmt/core.h>

#include <climits>

#include "common/base/text.hpp"
#include "supervisor/policy/accounts.hpp"
#include "supervisor/service/ledger.hpp"
#include "supervisor/service/object_store.hpp"

namespace sandglass {
namespace {

constexpr std::size_t max_pushed_files = 1000;

// Plain enough for any store and any shell. The record has the real path.
std::string object_name(const std::string& path) {
  auto name = path.substr(path.rfind('/') + 1, 200);
  for (auto& letter : name) {
    if (std::isalnum(static_cast<unsigned char>(letter)) == 0 && letter != '.' && letter != '-') letter = '_';
  }
  return name;
}

// Only the keeper still knows the secrets, and it masks them in the record of a command. So the path is given to one
// that does nothing, which also leaves a trace of the push in the log.
std::string masked_path(const std::shared_ptr<LiveSandbox>& sandbox, const PushRequest& request, Caller caller) {
  const CommandSpec nothing{.argv = {"true", request.path}, .user = request.user, .timeout = 10s};
  SandboxCall call(sandbox, {.operation = Operation::start, .name = "push-" + random_id(10), .command = nothing},
                   caller);
  const auto line = call.collect(0).record.command;
  const auto word = line.substr(line.find(' ') + 1);
  return word.starts_with('\'') ? word.substr(1, word.size() - 2) : word;
}

}  // namespace

PushedFile push_file(Home& home, const std::shared_ptr<LiveSandbox>& sandbox, const PushRequest& request,
                     const Policy& policy, Caller caller) {
  const ObjectStore store(*home.settings.current());
  const auto record = sandbox->record();
  if (request.path.empty() || request.path.size() >= PATH_MAX || request.path.find('\0') != std::string::npos) {
    throw Error(Code::invalid_argument, "give a path with no NUL, under 4096 bytes", "/path");
  }
  if (record.pushed.size() >= max_pushed_files) {
    throw Error(Code::resources_exceed_limit,
                fmt::format("a sandbox pushes at most {} files; pack them into one", max_pushed_files));
  }
  check_user_allowed(request.user, policy, "/user");
  ToolCall reading(sandbox, {Tool::read, request.path}, request.user, caller);
  const auto path = masked_path(sandbox, request, caller);
  const auto key = fmt::format("{}/{}/{}-{}", record.account, record.id, random_id(6), object_name(path));
  const auto at_most = std::min(record.size.disk, policy.largest_transfer.value_or(record.size.disk));
  auto file = store.put(key, at_most, [&](const ByteSink& sink) { reading.read(sink); });
  file.path = path;
  save(home, *sandbox, Durability::power_cut, [&](SandboxRecord& latest) { latest.pushed.push_back(file); });
  return file;
}

}  // namespace sandglass
