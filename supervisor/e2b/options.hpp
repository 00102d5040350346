// The bodies of the control plane's requests. An option that Sandglass cannot honour is refused.
#pragma once

#include "supervisor/spec/sandbox_spec.hpp"

namespace sandglass::e2b {

constexpr Duration usual_timeout = 300s;
constexpr const char* default_template = "base";
constexpr const char* all_traffic = "0.0.0.0/0";

struct Unsupported {
  static void read(const Reader& reader) { reader.refuse("Sandglass does not support this option"); }
};

struct NetworkOptions {
  std::vector<std::string> allow;
  std::vector<std::string> deny;
  bool internet = true;
  std::optional<bool> public_previews;

  NetworkPolicy policy() const;

  void fields(auto& field) {
    field("allowOut", allow);
    field("denyOut", deny);
    field("allow_internet_access", internet);
    field("allowPublicTraffic", public_previews);
    Unsupported refused;
    for (const char* name : {"rules", "egressProxy", "maskRequestHost", "httpsPorts"}) field(name, refused);
  }
};

struct Switch {
  bool enabled = false;

  void fields(auto& field) { field("enabled", enabled); }
};

struct CreateOptions {
  std::string template_id = default_template;
  Duration timeout = usual_timeout;
  StringMap metadata;
  StringMap env;
  bool secure = true;  // Either way the SDK is given a token, and uses it.
  bool internet = true;
  NetworkOptions network;
  bool pause_at_timeout = false;
  bool pause_keeps_memory = true;
  Switch resume_on_use;

  CreateRequest request() const;

  void fields(auto& field) {
    field("templateID", template_id);
    field("timeout", timeout);
    field("metadata", metadata);
    field("envVars", env);
    field("secure", secure);
    field("allow_internet_access", internet);
    field("network", network);
    field("autoPause", pause_at_timeout);
    field("autoPauseMemory", pause_keeps_memory);
    field("autoResume", resume_on_use);
    Unsupported refused;
    for (const char* name : {"mcp", "iam", "volumeMounts"}) field(name, refused);
  }
};

struct TimeOptions {
  Duration timeout = usual_timeout;

  void fields(auto& field) { field("timeout", timeout); }
};

}  // namespace sandglass::e2b
