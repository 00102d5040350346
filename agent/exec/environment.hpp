// The environment that a command starts with.
#pragma once

#include "agent/confine/accounts.hpp"
#include "common/wire/messages.hpp"

namespace sandglass {

class Environment {
 public:
  void set_variables(std::vector<Variable> variables) { variables_ = std::move(variables); }
  // "NAME=value" entries.
  void set_images_own(const std::vector<std::string>& entries);
  // Our defaults, then the image's, then the sandbox's variables for this user, then the command's own.
  StringMap for_command(const Account& account, const CommandSpec& spec) const;

  // From now on, git run by a privileged user takes no hook from the workspace.
  void distrust_workspace();
  // For a template, whose warm-up ran no user's code.
  void forget_history();

 private:
  StringMap images_own_;
  std::vector<Variable> variables_;
  bool workspace_trusted_ = true;
};

// As exec takes them.
std::vector<std::string> as_entries(const StringMap& variables);

}  // namespace sandglass
