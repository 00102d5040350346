// `limits`.
#include <fmt/core.h>

#include "supervisor/cli/api.hpp"
#include "supervisor/cli/print.hpp"
#include "supervisor/cli/subcommands.hpp"
#include "supervisor/policy/sizes.hpp"

namespace sandglass::cli {
namespace {

using Table = std::vector<std::vector<std::string>>;

template <typename T>
std::string cap(const std::optional<T>& value) {
  if constexpr (std::is_arithmetic_v<T>) {
    return value ? fmt::format("{}", *value) : "no cap";
  } else {
    return value ? to_text(*value) : "no cap";
  }
}

Table ceilings_of(const Limits& limits) {
  const auto& policy = limits.policy;
  const auto& plan = limits.plan_caps;
  const auto& rates = limits.rates;
  return {
      {"account", limits.account},
      {"plan", limits.plan},
      {"location", limits.location},
      {"at once", cap(policy.concurrent)},
      {"queued", fmt::format("{}, each for at most {}", policy.queued, to_text(limits.time.queue))},
      {"longest run", fmt::format("{}; with extend: {}", to_text(policy.longest_run), cap(plan.longest_run))},
      {"longest exec", cap(policy.longest_exec)},
      {"steps", cap(policy.steps)},
      {"root", policy.allow_root ? "allowed" : "not allowed"},
      {"hours a month", fmt::format("{}; {:.2f} used", cap(policy.monthly_hours), limits.spent.hours_this_month)},
      {"spend a day", fmt::format("{}; {:.2f} {} spent", cap(policy.daily_spend), limits.spent.today, limits.currency)},
      {"sandbox size",
       fmt::format("cores: {}; memory: {}; disk: {}", cap(plan.cores), cap(plan.memory), cap(plan.disk))},
      {"custom size", fmt::format("from {} to {}", describe(limits.custom.smallest), describe(limits.custom.largest))},
      {"transfer", cap(policy.largest_transfer)},
      {"bundle", fmt::format("{}, {} files, {} a file", to_text(limits.bundle.total_size), limits.bundle.files,
                             to_text(limits.bundle.file_size))},
      {"log", fmt::format("{} a command, {} a sandbox", to_text(limits.log.command), to_text(limits.log.sandbox))},
      {"outputs kept", to_text(limits.retention.outputs)},
      {"batch", fmt::format("{} runs, {}", max_batch_runs, to_text(max_batch_list))},
      {"requests a minute",
       rates ? fmt::format("runtime {}, read {}, management {}", rates->runtime, rates->read, rates->management)
             : "no cap"},
  };
}

Table classes_of(const Limits& limits) {
  Table table{{"CLASS", "CORES", "MEMORY", "DISK", "GPUS", limits.currency + " AN HOUR", "AVAILABLE"}};
  for (const auto& each : limits.classes) {
    table.push_back({each.name + (each.name == limits.default_class ? " (default)" : ""),
                     std::to_string(each.size.cores), to_text(each.size.memory), to_text(each.size.disk),
                     std::to_string(each.gpus), each.price ? fmt::format("{:g}", *each.price) : "-",
                     each.why_not ? "no: " + *each.why_not : "yes"});
  }
  return table;
}

}  // namespace

int limits(Arguments& arguments) {
  std::optional<std::string> account;
  bool json = false;
  arguments.optional("--account", account, "Those of this account, for the operator");
  arguments.json_flag(json);
  arguments.parse();
  const auto in_force =
      Api().ask<Limits>({"GET", "/v1/limits", account ? StringMap{{"account", *account}} : StringMap{}});
  if (json) {
    print_json(in_force);
    return 0;
  }
  print_table(ceilings_of(in_force));
  print("\n");
  print_table(classes_of(in_force));
  return 0;
}

}  // namespace sandglass::cli
