#include "agent/exec/environment.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "agent/boot/init.hpp"
#include "common/base/files.hpp"

namespace sandglass {
namespace {

std::string git_override_file() { return fmt::format("{}/workspace.gitconfig", run_directory); }

// Settings from the environment outrank a repository's own, which `agent` can edit.
void add_git_settings(StringMap& variables, const Account& account) {
  variables["GIT_CONFIG_COUNT"] = account.uid == 0 ? "3" : "1";
  variables["GIT_CONFIG_KEY_0"] = fmt::format("includeIf.gitdir:{}/.path", workspace_path);
  variables["GIT_CONFIG_VALUE_0"] = git_override_file();
  if (account.uid != 0) return;
  variables["GIT_CONFIG_KEY_1"] = "safe.directory";
  variables["GIT_CONFIG_VALUE_1"] = workspace_path;
  variables["GIT_CONFIG_KEY_2"] = "safe.directory";
  variables["GIT_CONFIG_VALUE_2"] = sealed_source_path;
}

}  // namespace

StringMap Environment::for_command(const Account& account, const CommandSpec& spec) const {
  StringMap variables{
      {"PATH", "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"},
      {"HOME", account.home},
      {"USER", account.name},
      {"LOGNAME", account.name},
      {"SHELL", account.shell},
      {"LANG", "C.UTF-8"},
      {"WORKSPACE", workspace_path},
  };
  if (spec.terminal) {
    variables["TERM"] = "xterm-256color";
  } else {
    variables.insert({{"CI", "true"}, {"GIT_TERMINAL_PROMPT", "0"}, {"DEBIAN_FRONTEND", "noninteractive"}});
  }
  for (const auto& [name, value] : images_own_) variables[name] = value;
  if (account.privileged) add_git_settings(variables, account);
  for (const auto& [name, value, users] : variables_) {
    if (users.empty() || std::ranges::count(users, account.name) > 0) variables[name] = value;
  }
  for (const auto& [name, value] : spec.env) variables[name] = value;
  return variables;
}

void Environment::set_images_own(const std::vector<std::string>& entries) {
  images_own_.clear();
  for (const auto& entry : entries) {
    if (const auto sign = entry.find('='); sign != std::string::npos)
      images_own_[entry.substr(0, sign)] = entry.substr(sign + 1);
  }
}

std::vector<std::string> as_entries(const StringMap& variables) {
  std::vector<std::string> entries;
  for (const auto& [name, value] : variables) entries.emplace_back(name).append("=").append(value);
  return entries;
}

void Environment::distrust_workspace() {
  if (!workspace_trusted_) return;
  write_file(git_override_file(), "[core]\nhooksPath = /dev/null\nfsmonitor = false\n", 0644);
  workspace_trusted_ = false;
}

void Environment::forget_history() {
  ::unlink(git_override_file().c_str());
  workspace_trusted_ = true;
}

}  // namespace sandglass
