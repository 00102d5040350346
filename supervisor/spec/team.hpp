// Bodies of the requests and replies about batches, keys, usage, limits and the audit log.
#pragma once

#include "supervisor/spec/records.hpp"

namespace sandglass {

constexpr std::size_t max_batch_runs = 1000;
constexpr ByteSize max_batch_list = 512_KiB;

// What is kept of a request for as long as its record.
struct StoredRun {
  SandboxSpec spec;     // Masked, and with no environment values.
  bool masked = false;  // Masking changed it.
  bool check = false;
  std::vector<std::string> project_secrets;
  std::vector<std::string> doubts;       // What only the request could tell about its reach, should it be lost.
  std::optional<std::string> confirmed;  // The lost run in spite of which a person started it.

  void fields(auto& field) {
    field.required("spec", spec);
    field("masked", masked);
    field("check", check);
    field("project_secrets", project_secrets);
    field("doubts", doubts);
    field("confirmed", confirmed);
  }
};

enum class ListFormat : std::uint8_t { yaml, csv };
inline std::span<const std::string_view> names_of(ListFormat /*tag*/) {
  static constexpr auto names = std::to_array<std::string_view>({"yaml", "csv"});
  return names;
}

struct BatchRequest {
  CreateRequest common;  // Each entry of the list is laid over this.
  std::string list;
  ListFormat format = ListFormat::yaml;
  std::string list_name = "list";  // For errors.

  void fields(auto& field) {
    common.fields(field);
    field.required("list", list);
    field("format", format);
    field("list_name", list_name);
  }
};

struct PushRequest {
  std::string path;
  std::string user = agent_user;

  void fields(auto& field) {
    field.required("path", path);
    field("user", user);
  }
};

struct KeyRequest {
  std::string account = local_account;
  std::optional<std::string> project;
  std::optional<std::string> name;
  std::optional<std::uint32_t> rate;  // Requests a minute, in each bucket.

  void fields(auto& field) {
    field("account", account);
    field("project", project);
    field("name", name);
    field("rate", rate);
  }
};

struct Key {
  std::string id;
  KeyRequest grant;
  Timestamp created_at;
  std::optional<Timestamp> revoked_at;
  std::optional<std::string> secret;  // Only in the reply that makes it.

  void fields(auto& field) {
    field("id", id);
    grant.fields(field);
    field("created_at", created_at);
    field("revoked_at", revoked_at);
    field("key", secret);
  }
};

struct AuditEntry {
  std::string action;
  std::string actor;
  std::string account;
  std::optional<std::string> project;
  std::string subject;  // The id of a sandbox or a key.
  std::vector<std::string> details;
  Timestamp time = wall_now();
  std::int64_t number = 0;

  static AuditEntry about(const SandboxRecord& sandbox, std::string action, std::string actor,
                          std::vector<std::string> details = {}) {
    return {std::move(action), std::move(actor), sandbox.account, sandbox.project, sandbox.id, std::move(details)};
  }

  void fields(auto& field) {
    field("number", number);
    field("time", time);
    field("action", action);
    field("actor", actor);
    field("account", account);
    field("project", project);
    field("subject", subject);
    field("details", details);
  }
};

// A project's use in one UTC day or month, such as 2027-01-15 or 2027-01.
struct UsageRow {
  std::string period;
  std::string account;
  std::string project;
  Metered use;

  void fields(auto& field) {
    field("period", period);
    field("account", account);
    field("project", project);
    use.fields(field);
  }
};

struct UsageReport {
  std::string currency;
  std::vector<UsageRow> rows;

  void fields(auto& field) {
    field("currency", currency);
    field("usage", rows);
  }
};

struct Spent {
  double hours_this_month = 0;
  double today = 0;

  void fields(auto& field) {
    field("hours_this_month", hours_this_month);
    field("today", today);
  }
};

struct ClassOffer {
  std::string name;
  Size size;
  std::uint32_t gpus = 0;
  std::optional<double> price;
  bool available = true;
  std::optional<std::string> why_not;

  void fields(auto& field) {
    field("name", name);
    size.fields(field);
    field("gpus", gpus);
    field("price", price);
    field("available", available);
    field("why_not", why_not);
  }
};

// What is in force for one account.
struct Limits {
  std::string account;
  std::string plan;
  Plan plan_caps;
  Policy policy;  // Already within the plan's caps.
  Spent spent;
  std::string currency;
  std::string location;
  std::string default_class;
  std::vector<ClassOffer> classes;
  CustomSizes custom;
  std::optional<Prices> prices;
  std::optional<Rates> rates;
  TimeRules time;
  BundleLimits bundle;
  LogLimits log;
  Retention retention;

  void fields(auto& field) {
    field("account", account);
    field("plan", plan);
    field("plan_caps", plan_caps);
    field("policy", policy);
    field("spent", spent);
    field("currency", currency);
    field("location", location);
    field("default_class", default_class);
    field("classes", classes);
    field("custom", custom);
    field("prices", prices);
    field("rates", rates);
    field("time", time);
    field("bundle", bundle);
    field("log", log);
    field("retention", retention);
  }
};

}  // namespace sandglass
