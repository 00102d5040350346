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

// The account of whoever owns the home. Its plan and policy are at the top of the file.
constexpr const char* local_account = "local";

struct SizeClass {
  Size size;
  std::uint32_t gpus = 0;
  bool disabled = false;
  std::optional<double> price;  // An hour.

  void fields(auto& field) {
    size.fields(field);
    field("gpus", gpus);
    field("disabled", disabled);
    field("price", price);
  }
};

struct CustomSizes {
  Size smallest{2, 2_GiB, 30_GiB};
  Size largest{80, 640_GiB, 2000_GiB};

  void fields(auto& field) {
    field("smallest", smallest);
    field("largest", largest);
  }
};

// An hour, for a custom size and for a class with no price of its own.
struct Prices {
  double core = 0;
  double memory_gb = 0;
  double disk_gb = 0;

  void fields(auto& field) {
    field("core", core);
    field("memory_gb", memory_gb);
    field("disk_gb", disk_gb);
  }
};

struct Policy {
  Duration longest_run = 120min;  // Also the time limit of a sandbox that asks for none.
  std::optional<Duration> longest_exec;
  bool allow_root = true;
  std::optional<std::uint32_t> concurrent;
  std::uint32_t queued = 2000;
  std::optional<double> monthly_hours;
  std::optional<double> daily_spend;
  std::optional<std::uint32_t> steps;
  std::optional<ByteSize> largest_transfer;
  bool apply_advice = false;

  void fields(auto& field) {
    field("longest_run", longest_run);
    field("longest_exec", longest_exec);
    field("allow_root", allow_root);
    field("concurrent", concurrent);
    field("queued", queued);
    field("monthly_hours", monthly_hours);
    field("daily_spend", daily_spend);
    field("steps", steps);
    field("largest_transfer", largest_transfer);
    field("apply_advice", apply_advice);
  }
};

struct Plan {
  std::optional<Duration> longest_run;  // How far `extend` can go.
  std::optional<std::uint32_t> concurrent;
  std::optional<std::uint32_t> cores;
  std::optional<ByteSize> memory;
  std::optional<ByteSize> disk;

  void fields(auto& field) {
    field("longest_run", longest_run);
    field("concurrent", concurrent);
    field("cores", cores);
    field("memory", memory);
    field("disk", disk);
  }
};

// Requests a minute.
struct Rates {
  std::uint32_t runtime = 6000;
  std::uint32_t read = 3000;
  std::uint32_t management = 600;

  void fields(auto& field) {
    field("runtime", runtime);
    field("read", read);
    field("management", management);
  }
};

constexpr const char* default_plan = "enterprise";

struct Account {
  std::string plan = default_plan;
  Policy policy{.concurrent = 2};

  void fields(auto& field) {
    field("plan", plan);
    field("policy", policy);
  }
};

struct HostRules {
  double overcommit = 2;
  // Left out, these two are measured.
  std::optional<ByteSize> memory;
  std::optional<ByteSize> disk;
  ByteSize keep_free_memory = 1_GiB;
  ByteSize keep_free_disk = 2_GiB;

  void fields(auto& field) {
    field("overcommit", overcommit);
    field("memory", memory);
    field("disk", disk);
    field("keep_free_memory", keep_free_memory);
    field("keep_free_disk", keep_free_disk);
  }
};

struct Retention {
  Duration outputs = 24h * 90;
  Duration paused = 24h * 30;
  Duration snapshots = 24h * 30;
  Duration caches = 24h * 30;
  Duration interval = 1h;

  void fields(auto& field) {
    field("outputs", outputs);
    field("paused", paused);
    field("snapshots", snapshots);
    field("caches", caches);
    field("interval", interval);
  }
};

// The keys are in a file of their own, because every keeper is given the configuration.
struct ObjectStoreConfig {
  std::string endpoint;
  std::string bucket;
  std::string region = "us-east-1";
  std::string credentials_file;

  void fields(auto& field) {
    field.required("endpoint", endpoint);
    field.required("bucket", bucket);
    field("region", region);
    field.required("credentials_file", credentials_file);
  }
};

struct TimeRules {
  Duration heartbeat = 2s;
  Duration lease = 60s;
  Duration first_contact = 12min;
  Duration kvm_probe = 10s;  // Under a KVM that works, the agent answers within a second or two.
  Duration wind_down = 5min;
  Duration deadline_grace = 10min;
  Duration exec = 30s;
  Duration queue = 24h;
  Duration create_retry = 1min;
  Duration hook = 30s;
  Duration clone = 4min;
  Duration short_step = 5min;  // One of a branch, or one worked out for a repository.
  Duration cell = 60s;
  Duration idle_pause = 15min;
  Duration leave = 60s;
  Duration leave_for_cell = 30s;

  void fields(auto& field) {
    field("heartbeat", heartbeat);
    field("lease", lease);
    field("first_contact", first_contact);
    field("kvm_probe", kvm_probe);
    field("wind_down", wind_down);
    field("deadline_grace", deadline_grace);
    field("exec", exec);
    field("queue", queue);
    field("create_retry", create_retry);
    field("hook", hook);
    field("clone", clone);
    field("short_step", short_step);
    field("cell", cell);
    field("idle_pause", idle_pause);
    field("leave", leave);
    field("leave_for_cell", leave_for_cell);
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

struct PreviewRules {
  // Links are https://PORT-ID.DOMAIN. Left out, they are beneath localhost, and only for this host.
  std::optional<std::string> domain;
  ByteSize request_body = 100_MiB;
  Duration silence = 125s;

  void fields(auto& field) {
    field("domain", domain);
    field("request_body", request_body);
    field("silence", silence);
  }
};

struct SnapshotRules {
  bool full_migration = false;  // Saves all of a VM's memory, even where saving what changed is known to work.
  BundleLimits index{1_GiB, 100'000, 64_MiB};
  ByteSize cache = 4_GiB;
  ByteSize variables = 4_GiB;  // Of the interpreters, on a resize.

  void fields(auto& field) {
    field("full_migration", full_migration);
    field("index", index);
    field("cache", cache);
    field("variables", variables);
  }
};

// Restored VMs that wait for a sandbox.
struct PoolRules {
  std::uint32_t size = 2;  // For each image and class in recent use.
  std::uint32_t total = 6;
  Duration idle = 10min;

  void fields(auto& field) {
    field("size", size);
    field("total", total);
    field("idle", idle);
  }
};

struct Config {
  Accelerator accelerator = Accelerator::automatic;
  bool templates = true;
  PoolRules pool;
  bool jail_qemu = true;
  std::string vm_user = "nobody";  // Whom keepers and QEMU become if the supervisor is root.
  Duration idle_exit = 60s;
  std::string default_class = "standard";
  std::map<std::string, SizeClass> classes{
      {"small", {{2, 4_GiB, 30_GiB}}},    {"standard", {{2, 8_GiB, 30_GiB}}},   {"large", {{4, 16_GiB, 50_GiB}}},
      {"xlarge", {{8, 32_GiB, 100_GiB}}}, {"2xlarge", {{16, 64_GiB, 200_GiB}}}, {"gpu", {{8, 32_GiB, 100_GiB}, 1}},
  };
  CustomSizes custom;
  std::optional<Prices> prices;
  std::string currency = "USD";
  std::string plan = default_plan;
  std::map<std::string, Plan> plans{
      {"free", {60min, 1}}, {"pro", {240min, 3}}, {"prepaid", {240min, 3}}, {"ultra", {480min, 10}}, {default_plan, {}},
  };
  Policy policy;
  std::map<std::string, Account> accounts;
  Rates rates;
  HostRules host;
  std::string location = "local";
  std::vector<std::string> retired_locations;
  std::vector<std::string> secret_command;
  std::vector<std::string> alert_command;
  // Secrets with which a lost run can have changed nothing outside its VM.
  std::vector<std::string> model_keys{"OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY"};
  Retention retention;
  std::optional<ObjectStoreConfig> object_store;
  TimeRules time;
  BundleLimits bundle;
  LogLimits log;
  NetworkConfig network;
  PreviewRules previews;
  SnapshotRules snapshots;

  void fields(auto& field) {
    field("accelerator", accelerator);
    field("templates", templates);
    field("pool", pool);
    field("jail_qemu", jail_qemu);
    field("vm_user", vm_user);
    field("idle_exit", idle_exit);
    field("default_class", default_class);
    field("classes", classes);
    field("custom", custom);
    field("prices", prices);
    field("currency", currency);
    field("plan", plan);
    field("plans", plans);
    field("policy", policy);
    field("accounts", accounts);
    field("rates", rates);
    field("host", host);
    field("location", location);
    field("retired_locations", retired_locations);
    field("secret_command", secret_command);
    field("alert_command", alert_command);
    field("model_keys", model_keys);
    field("retention", retention);
    field("object_store", object_store);
    field("time", time);
    field("bundle", bundle);
    field("log", log);
    field("network", network);
    field("previews", previews);
    field("snapshots", snapshots);
  }
};

// The defaults, if the home has no config.yaml.
Config load_config(const std::string& home);
// Errors start with `name`, the line and the column.
Config parse_config(const std::string& name, const std::string& text);

}  // namespace sandglass
