#include "supervisor/service/hooks.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <csignal>

#include "common/base/files.hpp"
#include "common/base/text.hpp"
#include "supervisor/host/process.hpp"
#include "supervisor/log/reader.hpp"

namespace sandglass {
namespace {

constexpr ByteSize longest_secret = 128_KiB;

struct Alert {
  SandboxRecord sandbox;
  std::string message;
  std::vector<std::string> consoles;

  void fields(auto& field) {
    field("event", std::string("boot_failed"));
    field("id", sandbox.id);
    field("account", sandbox.account);
    field("project", sandbox.project);
    field("location", sandbox.location);
    field("message", message);
    field("consoles", consoles);
  }
};

std::vector<std::string> environment_with(const StringMap& variables) {
  std::vector<std::string> entries;
  for (const auto& [name, value] : variables) entries.push_back(fmt::format("{}={}", name, value));
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (!variables.contains(std::string(text.substr(0, text.find('='))))) entries.emplace_back(text);
  }
  return entries;
}

// Says what went wrong, if anything did.
std::optional<std::string> run_hook(const ProcessSpec& spec, Duration patience) {
  Process hook(spec);
  pollfd ending{hook.pidfd(), POLLIN};
  if (TEMP_FAILURE_RETRY(::poll(&ending, 1, static_cast<int>(std::min<Duration>(patience, 24h).count()))) == 0) {
    ::kill(-hook.pid(), SIGKILL);  // It has not been reaped, so the group is still its own.
    return "did not finish within " + to_text(patience);
  }
  if (hook.wait() != 0) return fmt::format("exited with code {}", hook.wait());
  return std::nullopt;
}

}  // namespace

std::string project_secret(const Config& config, const std::string& account, const std::string& project,
                           const std::string& name) {
  const auto refuse = [&](const std::string& why) {
    return Error(Code::secret_not_granted, fmt::format("the project has no secret {}: {}", printable(name), why));
  };
  if (config.secret_command.empty()) throw refuse("config.yaml has no secret_command");
  const Fd output = open_file(path_of(make_memory_file("").get()), O_RDWR);
  const StringMap variables{{"SANDGLASS_ACCOUNT", account}, {"SANDGLASS_PROJECT", project}, {"SANDGLASS_SECRET", name}};
  const auto failure =
      run_hook({config.secret_command, {{STDOUT_FILENO, output.get()}}, environment_with(variables)}, config.time.hook);
  if (failure) throw refuse("secret_command " + *failure);
  auto value = read_file(path_of(output.get()), longest_secret);
  if (value.ends_with('\n')) value.pop_back();
  if (value.empty()) throw refuse("secret_command printed nothing");
  return value;
}

void alert_boot_failed(const Config& config, const LiveSandbox& sandbox, const std::string& message) {
  if (config.alert_command.empty()) return;
  Alert alert{sandbox.record(), message};
  for (std::uint32_t attempt = 1; attempt <= alert.sandbox.attempts; ++attempt) {
    auto& console = alert.consoles.emplace_back();
    LogReader(sandbox.attempt_directory(attempt) + "/" + keeper_file::console, {}).read([&](const LogEvent& event) {
      console += event.text.value_or("");
    });
  }
  send_alert(config, encode(alert, Encoding::json));
}

void send_alert(const Config& config, const std::string& alert) {
  if (config.alert_command.empty()) return;
  const Fd input = make_memory_file(alert + "\n");
  const auto failure =
      run_hook({config.alert_command, {{STDIN_FILENO, input.get()}, {STDERR_FILENO, STDERR_FILENO}}}, config.time.hook);
  if (failure) throw Error(Code::unavailable, "alert_command " + *failure);
}

}  // namespace sandglass
