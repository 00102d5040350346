#include "supervisor/spec/batch_list.hpp"

#include "tests/unit/policy/support.hpp"

namespace sandglass {
namespace {

std::vector<SandboxSpec> runs_in(const std::string& list, ListFormat format = ListFormat::csv,
                                 const SandboxSpec& common = {}) {
  std::vector<SandboxSpec> runs;
  read_batch_list({{common}, list, format}, [&](SandboxSpec spec) { runs.push_back(std::move(spec)); });
  return runs;
}

std::string lines(std::string text, std::size_t count, const std::string& line) {
  for (std::size_t i = 0; i < count; ++i) text += line;
  return text;
}

}  // namespace

TEST_CASE("a CSV list is read as spreadsheets save it") {
  using namespace std::string_literals;
  for (const auto& list : {"name,run\né,\"a,b;c\"\n"s, "\xef\xbb\xbfName;Run\r\né;\"a,b;c\"\r\n;\r\n"s,
                           "name\trun\ré\ta,b;c"s, "sep=;\nMy runs;\n\n name ; run ;\né;\"a,b;c\";\n"s,
                           "\xff\xfen\0a\0m\0e\0\t\0r\0u\0n\0\n\0\xe9\0\t\0a\0,\0b\0;\0c\0"s}) {
    CAPTURE(list);
    const auto runs = runs_in(list);
    REQUIRE(runs.size() == 1);
    CHECK(runs[0].labels.at("name") == "é");
    CHECK(runs[0].steps.at(0).run == "a,b;c");
  }
  CHECK(runs_in("run\r\n\"echo \"\"a\"\"\r\necho b\"\r\n")[0].steps[0].run == "echo \"a\"\necho b");
}

TEST_CASE("an entry is laid over what the batch has in common") {
  const SandboxSpec common{.image = "test", .env = {{"A", "1"}, {"Task", "0"}}, .steps = {{.run = "work"}}};
  for (const auto& runs : {runs_in("ENV.Task,timeout,name\n007,5m,\n,,x\n", ListFormat::csv, common),
                           runs_in("- {env: {Task: 007}, timeout: 5m}\n- {name: x}", ListFormat::yaml, common)}) {
    CHECK(runs.at(0).env == StringMap{{"A", "1"}, {"Task", "007"}});
    CHECK((runs[0].timeout == 5min && runs[0].image == "test" && runs[0].steps.at(0).run == "work"));
    CHECK((runs.at(1).env == common.env && !runs[1].timeout));
  }
}

TEST_CASE("a wrong list is refused with its line and the cause") {
  CHECK_REFUSED(runs_in("run,timout\ntrue,5m\n"), "list:1: unknown column \"timout\"");
  CHECK_REFUSED(runs_in("run,timeout\n\"a\nb\",5m\n\ntrue,5\n"), "list:5: \"5\"");
  CHECK_REFUSED(runs_in("run\necho a,b\n"), "list:2: cell 2 is under no column");
  CHECK_REFUSED(runs_in("run,name\ntrue\n"), "list:2: the row has no cell");
  CHECK_REFUSED(runs_in("run\n\"open\nmore\n"), "list:2: a quote");
  CHECK_REFUSED(runs_in("run\ncaf\xe9\n"), "list:2: this is not UTF-8");
  CHECK_REFUSED(runs_in("run,Run\na,b\n"), "appears twice");
  CHECK_REFUSED(runs_in("a,b\n1,2\n"), "no row names the columns");
  CHECK_REFUSED(runs_in("run\n"), "no runs");
  CHECK_REFUSED(runs_in("- echo\n- rn: x\n", ListFormat::yaml), "list:2:3: unknown key \"rn\"");
  CHECK_REFUSED(runs_in("- echo\n- name: x\n", ListFormat::yaml), "list:2:3: there is nothing to run");
  CHECK_REFUSED(runs_in("- {run: a, source: /etc}", ListFormat::yaml), "one source");
  CHECK_REFUSED(runs_in("run: a", ListFormat::yaml), "expected a list");
}

TEST_CASE("a batch has at most 1,000 runs and 512 KB") {
  CHECK(runs_in(lines("run\n", 1000, "true\n")).size() == 1000);
  CHECK_REFUSED(runs_in(lines("run\n", 1001, "true\n")), "at most 1000 runs");
  CHECK(runs_in(lines("run\nx", (512UL << 10U) - 5, "\n")).size() == 1);
  CHECK_REFUSED(runs_in(lines("run\nx", (512UL << 10U) - 4, "\n")), "at most 512 KB");
  CHECK_REFUSED(runs_in(lines("run\n", 1000, "true\n"), ListFormat::csv, {.env = {{"A", std::string(100000, 'a')}}}),
                "32 MB");
}

}  // namespace sandglass
