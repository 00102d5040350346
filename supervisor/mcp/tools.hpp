// The tools that a model may call. Each is a client of the native API, and answers in text for the model to read.
#pragma once

#include <stop_token>

#include "supervisor/cli/api.hpp"
#include "supervisor/mcp/host_folder.hpp"

namespace sandglass::mcp {

// What the person who started the server has granted.
struct Grant {
  std::string project;
  HostFolder folder;
};

// Clients commonly give up on a call after a minute.
constexpr Duration usual_patience = 45s;

struct Invocation {
  const Grant& grant;
  std::map<std::string, Reader> arguments;
  std::stop_token cancelled;
  Api api;

  template <typename T = std::string>
  std::optional<T> argument(const std::string& name) const {
    std::optional<T> value;
    if (const auto found = arguments.find(name); found != arguments.end()) found->second.get(value);
    return value;
  }
  bool may_reach(const SandboxRecord& record) const;
  // The one that the argument "sandbox" names. Throws unless it is of the granted project.
  SandboxRecord sandbox();
  std::string path(const std::string& route) { return sandbox_path(sandbox().id, route); }
  // Returns when `done` does, the call is cancelled, or the argument "wait" has passed.
  void wait_until(const std::function<bool()>& done) const;
};

enum class Kind : std::uint8_t { text, number, flag, texts, pairs };

struct Parameter {
  const char* name;
  const char* description;
  Kind kind = Kind::text;
  bool required = false;
};

constexpr Parameter required(const char* name, const char* description) {
  return {name, description, Kind::text, true};
}
constexpr Parameter sandbox_parameter = required("sandbox", "The sandbox's id");
constexpr Parameter user_parameter{"user", "agent (the default, unprivileged), runner (has sudo) or root"};
constexpr Parameter wait_parameter{"wait", "How long to wait at most, such as 10s. The default is 45s"};

struct Answer {
  std::string text;
  bool failed = false;
};

struct ToolDefinition {
  const char* name;
  const char* description;
  Answer (*work)(Invocation&);
  std::vector<Parameter> parameters;
  bool read_only = false;
};

std::vector<ToolDefinition> sandbox_tools();
std::vector<ToolDefinition> command_tools();
std::vector<ToolDefinition> file_tools();

// What went wrong, and what a model can do about it.
std::string explain(const std::exception& exception);

}  // namespace sandglass::mcp
