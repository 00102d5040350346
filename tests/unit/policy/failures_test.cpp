#include "supervisor/policy/failures.hpp"

#include "common/base/text.hpp"
#include "tests/unit/policy/support.hpp"

namespace sandglass {

TEST_CASE("a boot is tried once more: at once, or after a minute if the VM could not be created") {
  CHECK(boot_retry_delay(1, true, {}) == 0s);
  CHECK(boot_retry_delay(1, false, {}) == 1min);
  CHECK_FALSE(boot_retry_delay(2, true, {}));
}

TEST_CASE("a run is lost if its VM or its lease went while it had steps") {
  const auto lost = [](SandboxEnd reason, Fault fault, std::size_t steps = 1, bool ready = true) {
    return is_lost_run({.reason = reason,
                        .fault = fault,
                        .ready_at = ready ? std::optional(Timestamp{}) : std::nullopt,
                        .steps = std::vector<CommandRecord>(steps)});
  };
  CHECK(lost(SandboxEnd::vm_lost, Fault::workload));
  CHECK(lost(SandboxEnd::lease_lost, Fault::workload));
  CHECK(lost(SandboxEnd::host_fault, Fault::platform));
  CHECK_FALSE(lost(SandboxEnd::failed, Fault::workload));
  CHECK_FALSE(lost(SandboxEnd::time_limit, Fault::limit));
  CHECK_FALSE(lost(SandboxEnd::vm_lost, Fault::platform, 0));
  CHECK_FALSE(lost(SandboxEnd::boot_failed, Fault::platform, 1, false));
}

TEST_CASE("only model keys leave no doubt") {
  CHECK(doubts_about({.secrets = {{"OPENAI_API_KEY"}}}, {}).empty());
  CHECK_HAS(join(doubts_about({.secrets = {{"DATABASE_URL"}}}, {}), ""), "DATABASE_URL");
  CHECK_HAS(join(doubts_about({.steps = {{.env = {{"DEPLOY_TOKEN", "made-up-value-123"}}}}}, {}), ""), "DEPLOY_TOKEN");
}

TEST_CASE("only loopback addresses leave no doubt") {
  for (const std::string value : {"debug", "1.2.3", "12:30", "/usr/lib/x.so", "postgres://u:p@localhost:5432/db",
                                  "127.0.0.1:80", "http://[::1]:80/", "file:///tmp/x", ""}) {
    CHECK_MESSAGE(doubts_about({.env = {{"V", value}}}, {}).empty(), value);
  }
  for (const std::string value :
       {"https://api.example.com/v1", "redis://cache", "db:5432", "10.0.0.7", "db.example.com",
        "http://localhost@example.com", "localhost,example.com", "[2001:db8::1]:80", "2001:db8::1",
        "git@example.com:a/b", "host=db.example.com port=1"}) {
    CHECK_MESSAGE(doubts_about({.agent_env = {{"V", value}}}, {}).size() == 1, value);
  }
  CHECK(doubts_about({.env = {{"PGHOST", "db"}}}, {}).size() == 1);
}

TEST_CASE("a loss is acknowledged automatically only with all the evidence") {
  CHECK(judge_loss({StoredRun{}, false}).acknowledged_by == "sandglass");
  CHECK_FALSE(judge_loss({StoredRun{}, true}).acknowledged_by);
  CHECK_FALSE(judge_loss({StoredRun{}, std::nullopt}).acknowledged_by);
  CHECK_FALSE(judge_loss({std::nullopt, false}).acknowledged_by);
  CHECK_FALSE(judge_loss({StoredRun{.doubts = {"a doubt"}}, false}).acknowledged_by);
}

TEST_CASE("after a loss a person can confirm a run, and a project's key cannot") {
  CHECK_REFUSED(check_start_after_loss("r1", {}, false), "LOST_RUN_UNACKNOWLEDGED");
  CHECK_NOTHROW(check_start_after_loss("r1", {"a", {}, "k"}, true));
  CHECK_REFUSED(check_start_after_loss("r1", {"a", "p", "k"}, true), "sandglass ack r1");
}

}  // namespace sandglass
