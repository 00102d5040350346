// A sandbox as the control plane describes it. These can only be written.
#pragma once

#include "supervisor/api/call.hpp"

namespace sandglass::e2b {

std::string template_of(const SandboxRecord& record);
std::string state_of(const SandboxRecord& record);
StringMap metadata_of(const SandboxRecord& record);

struct NetworkDescription {
  std::optional<std::vector<std::string>> allow;
  std::optional<std::vector<std::string>> deny;
  bool public_previews = false;

  static NetworkDescription of(const SandboxRecord& record);
  void fields(auto& field) {
    field("allowOut", allow);
    field("denyOut", deny);
    field("allowPublicTraffic", public_previews);
  }
};

struct Lifecycle {
  bool pauses_at_timeout = false;
  bool resumes_on_use = false;

  void fields(auto& field) {
    field("onTimeout", std::string(pauses_at_timeout ? "pause" : "kill"));
    field("autoResume", resumes_on_use);
  }
};

struct Description {
  SandboxRecord record;
  std::optional<std::string> domain;
  std::optional<std::string> access_token;
  std::optional<std::string> traffic_token;
  std::optional<Lifecycle> lifecycle;

  // With the caller's tokens.
  static Description for_use(const Call& call, SandboxRecord record);

  void fields(auto& field) {
    const auto& progress = record.progress;
    field("sandboxID", record.id);
    field("templateID", template_of(record));
    field("alias", template_of(record));
    field("clientID", record.location);
    field("envdVersion", std::string("0.6.4"));  // The SDK uses the features that E2B's daemon had by then.
    field("envdAccessToken", access_token);
    field("trafficAccessToken", traffic_token);
    field("domain", domain);
    field("state", state_of(record));
    field("startedAt", progress.ready_at.value_or(record.created_at));
    field("endAt", progress.ends_at.value_or(wall_now()));
    field("cpuCount", record.size.cores);
    field("memoryMB", record.size.memory.bytes >> 20U);
    field("diskSizeMB", record.size.disk.bytes >> 20U);
    field("metadata", metadata_of(record));
    field("lifecycle", lifecycle);
    field("allowInternetAccess", progress.network.reach != Reach::none);
    field("network", NetworkDescription::of(record));
  }
};

}  // namespace sandglass::e2b
