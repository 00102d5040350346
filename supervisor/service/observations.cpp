#include "supervisor/service/observations.hpp"

#include <algorithm>

namespace sandglass {

std::vector<RunningCommand> running_commands(const std::shared_ptr<LiveSandbox>& sandbox, Caller caller) {
  return SandboxCall(sandbox, {Operation::list_commands}, caller).result<std::vector<RunningCommand>>();
}

std::vector<UsageSample> usage_history(const LiveSandbox& sandbox) {
  std::vector<UsageSample> samples;
  const auto attempts = sandbox.record().attempts;
  for (std::uint32_t attempt = 1; attempt <= attempts; ++attempt) {
    std::ranges::move(UsageLog::read(sandbox.attempt_directory(attempt) + "/" + usage_file),
                      std::back_inserter(samples));
  }
  return samples;
}

}  // namespace sandglass
