// What a sandbox's time costs, and when a budget is used up. Days and months are UTC.
#pragma once

#include "supervisor/spec/team.hpp"

namespace sandglass {

std::string day_of(Timestamp time);
std::string month_of(Timestamp time);
double in_hours(Duration time);
double cost_of(Duration time, std::optional<double> price_an_hour);

// A row for each day on which the sandbox is metered, in whole seconds. One that runs is metered up to `now`.
std::vector<UsageRow> daily_use(const SandboxRecord& sandbox, Timestamp now);
Metered total_of(std::span<const UsageRow> rows);
// Sorted by month, account and project.
std::vector<UsageRow> by_month(std::span<const UsageRow> days);

Spent spent_by(std::span<const UsageRow> days, Timestamp now);
inline bool has_budget(const Policy& policy) { return policy.monthly_hours || policy.daily_spend; }
// Says which budget is used up, and when it is back.
std::optional<std::string> budget_used_up(const Policy& policy, const Spent& spent, Timestamp now);

}  // namespace sandglass
