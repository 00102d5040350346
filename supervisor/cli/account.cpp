// `usage`, `audit` and `key`.
#include <fmt/core.h>

#include "common/base/text.hpp"
#include "supervisor/cli/api.hpp"
#include "supervisor/cli/print.hpp"
#include "supervisor/cli/subcommands.hpp"
#include "supervisor/cli/values.hpp"
#include "supervisor/policy/metering.hpp"

namespace sandglass::cli {
namespace {

using Table = std::vector<std::vector<std::string>>;

// Options that go into a query as they are.
class Filters {
 public:
  explicit Filters(Arguments& arguments) : arguments_(arguments) {
    add("account", "Only this account");
    add("project", "Only this project");
  }

  void add(const std::string& name, const std::string& help) { arguments_.optional("--" + name, values_[name], help); }
  StringMap query() const {
    StringMap query;
    for (const auto& [name, value] : values_) {
      if (value) query[name] = *value;
    }
    return query;
  }

 private:
  Arguments& arguments_;
  std::map<std::string, std::optional<std::string>> values_;
};

}  // namespace

int usage(Arguments& arguments) {
  bool csv = false;
  bool json = false;
  Filters filters(arguments);
  filters.add("month", "Only this month, such as 2027-01");
  arguments.flag("--csv", csv, "Print the result as CSV");
  arguments.json_flag(json);
  arguments.parse();
  const auto report = Api().ask<UsageReport>({"GET", "/v1/usage", filters.query()});
  Table table{{"MONTH", "ACCOUNT", "PROJECT", "SECONDS", "HOURS", "COST", "CURRENCY"}};
  for (const auto& [month, account, project, use] : report.rows) {
    table.push_back({month, account, project, std::to_string(use.time / 1s), fmt::format("{:.4f}", in_hours(use.time)),
                     fmt::format("{:.4f}", use.cost), report.currency});
  }
  json ? print_json(report) : (csv ? print_csv : print_table)(table);
  return 0;
}

int audit(Arguments& arguments) {
  bool json = false;
  Filters filters(arguments);
  filters.add("limit", "How many of the newest to list, up to 1000 [100]");
  filters.add("before", "Only entries before the one of this number");
  arguments.json_flag(json);
  arguments.parse();
  const auto entries = Api().ask<std::vector<AuditEntry>>({"GET", "/v1/audit", filters.query()});
  Table table{{"NUMBER", "TIME", "ACTION", "BY", "ACCOUNT", "PROJECT", "SUBJECT", "DETAILS"}};
  for (const auto& entry : entries) {
    table.push_back({std::to_string(entry.number), to_text(entry.time), entry.action, entry.actor, entry.account,
                     entry.project.value_or("-"), entry.subject, join(entry.details, "; ")});
  }
  json ? print_json(entries) : print_table(table);
  return 0;
}

int key_create(Arguments& arguments) {
  KeyRequest request;
  std::optional<std::string> rate;
  bool json = false;
  arguments.required("ACCOUNT", request.account, "An account in config.yaml, or local");
  arguments.optional("--project", request.project, "Limit it to this project");
  arguments.optional("--name", request.name, "Who or what it is for");
  arguments.optional("--rate", rate, "Its own cap on requests a minute, in each bucket");
  arguments.json_flag(json);
  arguments.parse();
  if (rate) request.rate = count_option("--rate", *rate);
  const auto key = decode<Key>(Api().call(post("/v1/keys", request)), Encoding::json);
  json ? print_json(key) : print(key.secret.value() + "\n");
  say(fmt::format("this is the only time that the key is shown; `sandglass key revoke {}` revokes it", key.id));
  return 0;
}

int key_ls(Arguments& arguments) {
  bool json = false;
  arguments.json_flag(json);
  arguments.parse();
  const auto keys = Api().ask<std::vector<Key>>({"GET", "/v1/keys"});
  Table table{{"ID", "NAME", "ACCOUNT", "PROJECT", "RATE", "CREATED", "REVOKED"}};
  for (const auto& key : keys) {
    const auto& grant = key.grant;
    table.push_back({key.id, grant.name.value_or("-"), grant.account, grant.project.value_or("-"),
                     grant.rate ? std::to_string(*grant.rate) : "-", to_text(key.created_at),
                     key.revoked_at ? to_text(*key.revoked_at) : "-"});
  }
  json ? print_json(keys) : print_table(table);
  return 0;
}

int key_revoke(Arguments& arguments) {
  std::string id;
  bool json = false;
  arguments.required("ID", id, "The key's id, as `sandglass key ls` shows it");
  arguments.json_flag(json);
  arguments.parse();
  const auto key = Api().ask<Key>({"DELETE", "/v1/keys/" + id});
  json ? print_json(key) : print(key.id + "\n");
  return 0;
}

}  // namespace sandglass::cli
