#include "supervisor/policy/metering.hpp"

#include "supervisor/policy/rates.hpp"
#include "tests/unit/policy/support.hpp"

namespace sandglass {
namespace {

Timestamp noon() { return at("2027-01-15T12:00:00Z"); }

// It waited for an hour. Its first step took ten minutes, and its second was running when it ended after thirty.
SandboxRecord ended(SandboxEnd reason, Fault fault) {
  SandboxRecord run{.created_at = noon() - 1h, .progress = {.ready_at = noon()}, .price = 6};
  run.progress.steps = {
      {.state = CommandState::ended, .ended_at = noon() + 10min, .result = CommandResult{CommandEnd::exited}},
      {.state = CommandState::running}};
  run.progress.end({reason, fault}, noon() + 30min);
  return run;
}

Metered metered(const SandboxRecord& run) { return total_of(daily_use(run, noon() + 5h)); }

}  // namespace

TEST_CASE("use is metered by the second from ready, at the price") {
  auto run = ended(SandboxEnd::failed, Fault::workload);
  CHECK(metered(run).time == 30min);
  CHECK(metered(run).cost == doctest::Approx(3));
  run.progress.ended_at = noon() + 1200ms;
  CHECK(metered(run).time == 2s);
  CHECK(metered({.progress = {.state = SandboxState::running, .ready_at = noon()}}).time == 5h);
}

TEST_CASE("each failure is metered as the table says") {
  CHECK(metered({.progress = {.reason = SandboxEnd::boot_failed, .ended_at = noon()}, .price = 6}).time == 0s);
  CHECK(metered(ended(SandboxEnd::vm_lost, Fault::platform)).time == 10min);
  CHECK(metered(ended(SandboxEnd::vm_lost, Fault::workload)).time == 30min);
  CHECK(metered(ended(SandboxEnd::lease_lost, Fault::platform)).time == 30min);
  auto fill_in = ended(SandboxEnd::succeeded, Fault::none);
  fill_in.free = true;
  CHECK(metered(fill_in).time == 0s);
}

TEST_CASE("use is split at midnight UTC, and so between months") {
  const SandboxRecord run{.progress = {.ready_at = at("2026-12-31T23:00:00Z")}, .price = 1};
  const auto now = at("2027-01-02T00:30:00Z");
  const auto days = daily_use(run, now);
  const auto months = by_month(days);
  REQUIRE(months.size() == 2);
  CHECK((months[0].period == "2026-12" && months[0].use.time == 1h));
  CHECK((months[1].period == "2027-01" && months[1].use.time == 24h + 30min));
  CHECK(spent_by(days, now).hours_this_month == 24.5);
  CHECK(spent_by(days, now).today == 0.5);
}

TEST_CASE("a budget is used up at its cap, and says when it is back") {
  const Policy policy{.monthly_hours = 10, .daily_spend = 5};
  CHECK_FALSE(budget_used_up(policy, {9.99, 4.99}, noon()));
  CHECK_HAS(budget_used_up(policy, {10, 0}, noon()).value(), "back on 2027-02-01");
  CHECK_HAS(budget_used_up(policy, {10, 0}, at("2027-12-31T23:59:59Z")).value(), "back on 2028-01-01");
  CHECK_HAS(budget_used_up(policy, {0, 5}, noon()).value(), "back on 2027-01-16");
  CHECK_FALSE(budget_used_up({}, {1e6, 1e6}, noon()));
}

TEST_CASE("work, reads and management are counted apart") {
  CHECK(bucket_of("POST", "/v1/sandboxes/{id}/commands") == Bucket::runtime);
  CHECK(bucket_of("GET", "/v1/sandboxes/{id}/files") == Bucket::runtime);
  CHECK(bucket_of("GET", "/v1/sandboxes/{id}") == Bucket::read);
  CHECK(bucket_of("DELETE", "/v1/sandboxes/{id}") == Bucket::management);
}

TEST_CASE("requests are counted by account and minute, and a key may have a cap of its own") {
  RateCounter counter;
  const auto count = [&](const Key& key, Bucket bucket, Duration after) {
    return counter.count(key, bucket, {3, 3, 3}, noon() + after);
  };
  const Key capped{"k1", {.account = "a", .rate = 1}};
  const Key plain{"k2", {"a"}};
  CHECK(count(capped, Bucket::runtime, 1s).limit == 1);
  CHECK_FALSE(count(capped, Bucket::runtime, 2s).granted);
  CHECK(count(plain, Bucket::runtime, 3s).remaining == 1);
  CHECK(count(plain, Bucket::runtime, 4s).granted);
  const auto refused = count(plain, Bucket::runtime, 59s);
  CHECK((!refused.granted && refused.limit == 3 && refused.remaining == 0 && refused.reset == noon() + 1min));
  CHECK(count(plain, Bucket::management, 59s).granted);
  CHECK(count({"k3", {"b"}}, Bucket::runtime, 59s).granted);
  CHECK(count(plain, Bucket::runtime, 60s).remaining == 2);
}

}  // namespace sandglass
