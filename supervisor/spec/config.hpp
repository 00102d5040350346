// config.yaml. Every default is defined here, and nowhere else.
#pragma once

#include "common/bundle/entry.hpp"
#include "supervisor/spec/sandbox_spec.hpp"

namespace sandglass {

enum class Accelerator : std::uint8_t { automatic, kvm, emulation };
inline std::span<const std::string_view> names_of(Accelerator /*tag*/) {
  static constexpr auto names = std::to_array<std::string_view>({"auto", "kvm", "emulation"});
  return names;
}

struct SizeClass {
  Size size;
  bool disabled = false;

  void fields(auto& field) {
    size.fields(field);
    field("disabled", disabled);
  }
};

struct Policy {
  Duration longest_run = 120min;  // Also the time limit of a sandbox that asks for none.
  std::optional<Duration> longest_exec;
  bool allow_root = true;

  void fields(auto& field) {
    field("longest_run", longest_run);
    field("longest_exec", longest_exec);
    field("allow_root", allow_root);
  }
};

struct Plan {
  std::optional<Duration> longest_run;  // How far `extend` can go.

  void fields(auto& field) { field("longest_run", longest_run); }
};

struct TimeRules {
  Duration heartbeat = 2s;
  Duration lease = 60s;
  Duration first_contact = 12min;
  Duration wind_down = 5min;
  Duration deadline_grace = 10min;
  Duration exec = 30s;

  void fields(auto& field) {
    field("heartbeat", heartbeat);
    field("lease", lease);
    field("first_contact", first_contact);
    field("wind_down", wind_down);
    field("deadline_grace", deadline_grace);
    field("exec", exec);
  }
};

struct LogLimits {
  ByteSize command = 64_MiB;
  ByteSize sandbox = 512_MiB;

  void fields(auto& field) {
    field("command", command);
    field("sandbox", sandbox);
  }
};

struct Config {
  Accelerator accelerator = Accelerator::automatic;
  bool templates = true;
  std::string vm_user = "nobody";  // Whom keepers and QEMU become if the supervisor is root.
  Duration idle_exit = 60s;
  std::string default_class = "standard";
  std::map<std::string, SizeClass> classes{
      {"small", {{2, 4_GiB, 30_GiB}}},    {"standard", {{2, 8_GiB, 30_GiB}}},   {"large", {{4, 16_GiB, 50_GiB}}},
      {"xlarge", {{8, 32_GiB, 100_GiB}}}, {"2xlarge", {{16, 64_GiB, 200_GiB}}},
  };
  std::string plan = "enterprise";
  std::map<std::string, Plan> plans{
      {"free", {60min}}, {"pro", {240min}}, {"prepaid", {240min}}, {"ultra", {480min}}, {"enterprise", {}},
  };
  Policy policy;
  TimeRules time;
  BundleLimits bundle;
  LogLimits log;
  NetworkConfig network;

  void fields(auto& field) {
    field("accelerator", accelerator);
    field("templates", templates);
    field("vm_user", vm_user);
    field("idle_exit", idle_exit);
    field("default_class", default_class);
    field("classes", classes);
    field("plan", plan);
    field("plans", plans);
    field("policy", policy);
    field("time", time);
    field("bundle", bundle);
    field("log", log);
    field("network", network);
  }
};

// The defaults, if the home has no config.yaml.
Config load_config(const std::string& home);

}  // namespace sandglass
