#include "supervisor/policy/metering.hpp"

#include <fmt/core.h>

#include "supervisor/policy/failures.hpp"

namespace sandglass {
namespace {

using std::chrono::days;

Timestamp next_day(Timestamp time) { return std::chrono::floor<days>(time) + days(1); }

Timestamp next_month(Timestamp time) {
  const std::chrono::year_month_day date(std::chrono::floor<days>(time));
  return std::chrono::sys_days((date.year() / date.month() + std::chrono::months(1)) / 1);
}

Timestamp last_partial_result(const Progression& progress) {
  auto last = progress.ready_at.value();
  for (const auto& step : progress.steps) {
    if (step.ended_at && step.result && step.result->reason != CommandEnd::lost) last = *step.ended_at;
  }
  return last;
}

void add(Metered& sum, const Metered& more) {
  sum.time += more.time;
  sum.cost += more.cost;
}

}  // namespace

std::string day_of(Timestamp time) { return to_text(time).substr(0, 10); }

std::string month_of(Timestamp time) { return to_text(time).substr(0, 7); }

double in_hours(Duration time) { return std::chrono::duration<double, std::ratio<3600>>(time).count(); }

double cost_of(Duration time, std::optional<double> price_an_hour) {
  return in_hours(time) * price_an_hour.value_or(0);
}

std::vector<UsageRow> daily_use(const SandboxRecord& sandbox, Timestamp now) {
  const auto& progress = sandbox.progress;
  if (sandbox.free || !progress.ready_at) return {};
  auto end = vanished(progress) ? last_partial_result(progress) : progress.ended_at.value_or(now);
  end = std::min(end, progress.deadline_at.value_or(end));  // The wall clock may have jumped.
  Timestamp from = std::chrono::floor<std::chrono::seconds>(*progress.ready_at);
  const Timestamp until = from + std::chrono::ceil<std::chrono::seconds>(end - *progress.ready_at);
  std::vector<UsageRow> rows;
  for (; from < until; from = next_day(from)) {
    const auto time = std::min(until, next_day(from)) - from;
    rows.push_back({day_of(from), sandbox.account, sandbox.project, {time, cost_of(time, sandbox.price)}});
  }
  return rows;
}

Metered total_of(std::span<const UsageRow> rows) {
  Metered total;
  for (const auto& row : rows) add(total, row.use);
  return total;
}

std::vector<UsageRow> by_month(std::span<const UsageRow> days) {
  std::map<std::array<std::string, 3>, Metered> sums;
  for (const auto& day : days) add(sums[{day.period.substr(0, 7), day.account, day.project}], day.use);
  std::vector<UsageRow> months;
  months.reserve(sums.size());
  for (const auto& [key, use] : sums) months.push_back({key[0], key[1], key[2], use});
  return months;
}

Spent spent_by(std::span<const UsageRow> days, Timestamp now) {
  const auto month = month_of(now);
  const auto today = day_of(now);
  Duration time{};
  double cost = 0;
  for (const auto& day : days) {
    if (day.period.starts_with(month)) time += day.use.time;
    if (day.period == today) cost += day.use.cost;
  }
  return {in_hours(time), cost};
}

std::optional<std::string> budget_used_up(const Policy& policy, const Spent& spent, Timestamp now) {
  if (policy.monthly_hours && spent.hours_this_month >= *policy.monthly_hours) {
    return fmt::format("this month's sandbox hours are used up (policy.monthly_hours is {}); they are back on {} (UTC)",
                       *policy.monthly_hours, day_of(next_month(now)));
  }
  if (policy.daily_spend && spent.today >= *policy.daily_spend) {
    return fmt::format("today's budget is spent (policy.daily_spend is {}); it is back on {} (UTC)",
                       *policy.daily_spend, day_of(next_day(now)));
  }
  return std::nullopt;
}

}  // namespace sandglass
