// Bodies of API requests and replies, other than those that make or describe a sandbox.
#pragma once

#include "supervisor/spec/records.hpp"

namespace sandglass {

constexpr const char* json_type = "application/json";
constexpr const char* json_lines_type = "application/x-ndjson";
constexpr const char* msgpack_type = "application/msgpack";
// Frames (common/wire/frame.hpp), which carry any bytes at full speed.
constexpr const char* frames_type = "application/vnd.sandglass.frames";

constexpr const char* api_socket = "api.sock";

struct ExecRequest {
  CommandSpec command;
  std::optional<std::string> name;
  std::optional<std::string> request_id;
  bool detach = false;
  std::optional<Duration> default_timeout;  // Unlike `timeout`, it yields to the policy's ceiling.
  std::uint64_t offset = 0;                 // For a retry.

  void fields(auto& field) {
    field("argv", command.argv);
    field("script", command.script);
    field("user", command.user);
    field("cwd", command.cwd);
    field("env", command.env);
    field("timeout", command.timeout);
    field("default_timeout", default_timeout);
    field("terminal", command.terminal);
    field("stdin", command.input);
    field("merge", command.merge);
    field("raw", command.raw);
    field("name", name);
    field("request_id", request_id);
    field("detach", detach);
    field("offset", offset);
  }
};

struct SignalRequest {
  std::string signal;  // Such as "TERM", "SIGTERM" or "15".

  void fields(auto& field) { field.required("signal", signal); }
};

struct ExtendRequest {
  Duration by{};

  void fields(auto& field) { field.required("by", by); }
};

struct SecretsRequest {
  std::vector<Variable> secrets;

  void fields(auto& field) { field.required("secrets", secrets); }
};

struct DrainStatus {
  bool draining = false;
  std::uint64_t at_work = 0;  // Sandboxes that are queued or have a VM.

  void fields(auto& field) {
    field("draining", draining);
    field("at_work", at_work);
  }
};

struct SupervisorStatus {
  std::string version;
  int pid = 0;

  void fields(auto& field) {
    field("version", version);
    field("pid", pid);
  }
};

}  // namespace sandglass
