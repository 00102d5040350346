#include "supervisor/spec/records.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "common/base/text.hpp"

namespace sandglass {
namespace {

int exit_code_of(SandboxEnd reason, const std::vector<CommandRecord>& steps) {
  if (reason == SandboxEnd::succeeded || reason == SandboxEnd::released) return 0;
  if (reason == SandboxEnd::time_limit) return exit_time_limit;
  const auto last = std::find_if(steps.rbegin(), steps.rend(), [](const auto& step) { return step.result; });
  const int code = reason == SandboxEnd::failed && last != steps.rend() ? exit_code_of(*last->result) : 0;
  return code == 0 ? exit_sandglass_failed : code;
}

}  // namespace

void Progression::end(const Ending& ending, Timestamp now) {
  for (auto& step : steps) settle(step, ending, now);
  state = SandboxState::ended;
  reason = ending.reason;
  fault = ending.fault;
  message = ending.message;
  exit_code = exit_code_of(ending.reason, steps);
  ended_at = now;
  keeper_pid = qemu_pid = std::nullopt;
}

void settle(CommandRecord& command, const Ending& ending, Timestamp now) {
  if (command.state == CommandState::pending) command.state = CommandState::skipped;
  if (command.state != CommandState::running) return;
  const auto cause = fmt::format("the sandbox ended first ({}): {}", name_of(ending.reason), ending.message);
  command.state = CommandState::ended;
  command.ended_at = now;
  command.result = {.reason = CommandEnd::lost,
                    .error = Failure::of(Error(Code::sandbox_ended, cause)),
                    .wall_time = std::max(now - command.started_at.value_or(now), 0ms)};
}

Error sandbox_ended(const Progression& progress) {
  if (!progress.reason) return {Code::sandbox_ended, "the sandbox is ending"};
  return {Code::sandbox_ended,
          fmt::format("the sandbox has ended ({}): {}", name_of(*progress.reason), progress.message.value_or(""))};
}

Error no_such_command(const std::string& name) {
  return {Code::not_found, "no step, job or command named " + in_quotes(name) + " has started in this sandbox"};
}

int exit_code_of(const CommandResult& result) {
  if (result.reason == CommandEnd::timeout) return exit_time_limit;
  if (result.reason == CommandEnd::not_started) return result.exit_code.value_or(exit_sandglass_failed);
  if (result.error || result.reason == CommandEnd::lost || result.reason == CommandEnd::cancelled) {
    return exit_sandglass_failed;
  }
  return result.signal ? 128 + (*result.signal & 127) : result.exit_code.value_or(exit_sandglass_failed);
}

std::string describe(const CommandRecord& command) {
  return describe(command.result.value()) + (command.denied ? "; " + *command.denied : "");
}

std::string describe(const CommandResult& result) {
  std::string text;
  if (result.reason == CommandEnd::exited) text = fmt::format("exited with code {}", result.exit_code.value_or(0));
  if (result.reason == CommandEnd::signalled) {
    const char* name = ::sigabbrev_np(result.signal.value_or(0));
    text = name == nullptr ? fmt::format("was killed by signal {}", result.signal.value_or(0))
                           : fmt::format("was killed by SIG{}", name);
  }
  if (result.reason == CommandEnd::timeout) text = "reached its time limit";
  if (result.reason == CommandEnd::out_of_memory) text = "ran out of memory";
  if (result.reason == CommandEnd::cancelled) text = "was cancelled";
  if (result.reason == CommandEnd::not_started) text = "did not start";
  if (result.reason == CommandEnd::lost) text = "was lost";
  if (result.error) text += ": " + result.error->message;
  if (result.out_of_memory && result.reason != CommandEnd::out_of_memory) text += "; processes were killed for memory";
  if (result.disk_full) text += "; the disk is full";
  return text;
}

}  // namespace sandglass
