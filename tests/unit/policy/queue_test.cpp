#include "supervisor/policy/queue.hpp"

#include "supervisor/policy/accounts.hpp"
#include "tests/unit/policy/support.hpp"

namespace sandglass {
namespace {

using Places = std::vector<std::size_t>;

constexpr HostRoom host{24_GiB, 250_GiB, 20_GiB, 100_GiB};
constexpr Timestamp now{24h * 20000};

Waiter waiter(const char* account, ByteSize memory = 4_GiB) { return {account, {2, memory, 30_GiB}, now}; }

Config team() {
  return config_of("accounts: {a: {policy: {concurrent: 9}}, b: {policy: {concurrent: 9}}, c: {}, d: {plan: free}}");
}

}  // namespace

TEST_CASE("the plans have their caps, and an account's policy lies inside them") {
  const auto caps = [](const std::string& plan) {
    const auto policy =
        terms_of(config_of("{policy: {longest_run: 99h}, plan: " + plan + "}"), local_account).in_force();
    return std::pair(policy.concurrent.value_or(0), policy.longest_run);
  };
  CHECK(caps("free") == std::pair(1U, Duration(60min)));
  CHECK(caps("pro") == std::pair(3U, Duration(240min)));
  CHECK(caps("prepaid") == caps("pro"));
  CHECK(caps("ultra") == std::pair(10U, Duration(480min)));
  CHECK(caps("enterprise") == std::pair(0U, Duration(99h)));
  const auto usual = terms_of(team(), "c").in_force();
  CHECK((usual.concurrent == 2U && usual.longest_run == 120min && !usual.monthly_hours));
  CHECK_FALSE(terms_of({}, local_account).in_force().concurrent);
  CHECK_REFUSED(terms_of({}, "c"), "FORBIDDEN");
}

TEST_CASE("a policy can cap steps, transfers and the queue") {
  CHECK_NOTHROW(check_steps_allowed({.steps = std::vector<Step>(8)}, {.steps = 8}));
  CHECK_REFUSED(check_steps_allowed({.steps = std::vector<Step>(9)}, {.steps = 8}), "9 steps");
  CHECK_NOTHROW(check_transfer(1_MiB, {.largest_transfer = 1_MiB}));
  CHECK_REFUSED(check_transfer({(1_MiB).bytes + 1}, {.largest_transfer = 1_MiB}), "PAYLOAD_TOO_LARGE");
  CHECK_NOTHROW(check_queue_length(2000, {}));
  CHECK_REFUSED(check_queue_length(2001, {}), "CONCURRENT_LIMIT");
}

TEST_CASE("an account's sandboxes start in order up to its cap, and the rest are told why") {
  const auto admission =
      admit(std::vector{waiter("c"), waiter("c"), waiter("c"), waiter("d"), waiter("d")}, {}, host, team(), now);
  CHECK(admission.starting == Places{0, 3, 1});
  CHECK(admission.reasons[2] == "queued behind 2 running sandboxes (policy.concurrent is 2)");
  CHECK(admission.reasons[4] == "queued behind 1 running sandbox (the plan free allows 1 at once)");
}

TEST_CASE("the host admits guests up to twice its memory") {
  const std::vector line(13, waiter(local_account));
  const auto admission = admit(line, {}, host, {}, now);
  CHECK(admission.starting.size() == 12);
  CHECK_HAS(admission.reasons[12], "up to 48 GB");
  CHECK(admit(line, {}, host, config_of("host: {overcommit: 1}"), now).starting.size() == 6);
}

TEST_CASE("nothing starts unless memory and disk are really free") {
  const std::vector line{waiter(local_account)};
  CHECK_HAS(admit(line, {}, {24_GiB, 250_GiB, 1023_MiB, 2_GiB}, {}, now).reasons[0], "1 GB of memory free");
  CHECK_HAS(admit(line, {}, {24_GiB, 250_GiB, 1_GiB, 2047_MiB}, {}, now).reasons[0], "2 GB of disk free");
  CHECK(admit(line, {}, {24_GiB, 250_GiB, 1_GiB, 2_GiB}, {}, now).starting == Places{0});
}

TEST_CASE("accounts take turns, whoever submitted first") {
  const std::vector line{waiter("a"), waiter("a"), waiter("a"), waiter("b"), waiter("b")};
  CHECK(admit(line, {}, host, team(), now).starting == Places{0, 3, 1, 4, 2});
  const HostRoom room_for_one{2_GiB, 250_GiB, 2_GiB, 100_GiB};
  CHECK(admit(line, {.accounts = {{"a", {0, 1}}}, .turns = 1}, room_for_one, team(), now).starting == Places{3});
  Occupancy a_is_ahead;
  a_is_ahead.add("a", 4_GiB);
  a_is_ahead.add("a", 4_GiB);
  CHECK(admit(line, a_is_ahead, host, team(), now).starting == Places{3, 4, 0, 1, 2});
}

TEST_CASE("small sandboxes do not starve a large one") {
  Occupancy occupancy;
  occupancy.add("b", 20_GiB);
  CHECK(
      admit(std::vector{waiter("b"), waiter("a", 32_GiB), waiter("a")}, occupancy, host, team(), now).starting.empty());
}

TEST_CASE("a sandbox that could not start on an idle host stands aside") {
  std::vector line(7, waiter("a"));
  line[0].awaits_source = true;
  line[1].not_before = now + 1s;
  line[2].lost_run = "r1";
  line[3].location = "eu";
  line[4].account = "gone";
  line[5].size.memory = 64_GiB;
  const auto admission = admit(line, {}, host, team(), now);
  CHECK(admission.starting == Places{6});
  CHECK_HAS(admission.reasons[2], "sandglass ack r1");
  CHECK_HAS(admission.reasons[3], "the location eu");
  CHECK(admit(line, {}, host, team(), now + 1s).starting == Places{1, 6});
}

TEST_CASE("nothing is queued for more than 24 hours") {
  CHECK_FALSE(queue_deadline(waiter("a"), "why", {}, now + 24h - 1ms));
  const auto ending = queue_deadline(waiter("a"), "why", {}, now + 24h).value();
  CHECK((ending.reason == SandboxEnd::time_limit && ending.fault == Fault::limit && ending.message.ends_with("why")));
}

TEST_CASE("a wrong config.yaml is refused with its line and the cause") {
  CHECK_REFUSED(config_of("accounts:\n  a:\n    plan: gold"), "config.yaml:3:5: there is no plan \"gold\"");
  CHECK_REFUSED(config_of("policy:\n  concurent: 2"), "config.yaml:2:3: unknown key \"concurent\"");
  CHECK_REFUSED(config_of("policy:\n  concurrent: 0"), "config.yaml:2:3: give at least 1");
  CHECK_REFUSED(config_of("policy: {daily_spend: 5}"), "nothing has a price");
  CHECK_REFUSED(config_of("prices: {core: -1}"), "from 0");
  CHECK_REFUSED(config_of("accounts: {local: {}}"), "top of the file");
  CHECK_REFUSED(config_of("accounts: {../x: {}}"), "letters, digits");
  CHECK_REFUSED(config_of("retention: {outputs: 90}"), "config.yaml:1:13");
  CHECK_REFUSED(config_of("object_store: {endpoint: 'file:///x', bucket: b, credentials_file: /k}"), "https://");
}

}  // namespace sandglass
