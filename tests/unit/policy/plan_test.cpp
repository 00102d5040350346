#include "supervisor/policy/plan.hpp"

#include <doctest/doctest.h>

#include "supervisor/policy/time.hpp"

namespace sandglass {
namespace {

std::string outline(const ProjectRoot& root) {
  const auto plan = plan_for(root, 5min);
  auto text = plan.kind + " on " + plan.image + ":";
  for (const auto& step : plan.steps) {
    CHECK(step.timeout == 5min);
    text += " " + step.name.value();
  }
  return text;
}

TEST_CASE("a lock file decides the tool, and a Makefile only when nothing else does") {
  const std::string both = R"({"scripts": {"build": "tsc", "test": "jest"}})";
  CHECK(outline({{"package.json", "pnpm-lock.yaml", "Makefile"}, both}) ==
        "pnpm (pnpm-lock.yaml) on node: install build test");
  CHECK(outline({{"package.json", "yarn.lock"}, both}) == "yarn (yarn.lock) on node: install build test");
  CHECK(outline({{"pyproject.toml", "uv.lock"}}) == "uv (uv.lock) on toolchains: install test");
  CHECK(outline({{"requirements.txt", "Makefile"}}) == "pip (requirements.txt) on base: install test");
  CHECK(outline({{"go.mod", "Makefile"}}) == "Go (go.mod) on toolchains: install build test");
  CHECK(outline({{"pom.xml"}}) == "Maven (pom.xml) on toolchains: build test");
  CHECK_THROWS_WITH(outline({{"README"}}), doctest::Contains("none of pnpm-lock.yaml"));
}

TEST_CASE("a step that the project does not have is left out") {
  CHECK(outline({{"package.json"}, R"({"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}})"}) ==
        "npm (package.json) on node: install");
  CHECK(outline({{"Makefile"}, "", "test := 1\n.PHONY: test\nall:\n"}) == "make (Makefile) on base: build");
  CHECK(plan_for({{"Makefile"}, "", "lint check: all\n"}, 5min).steps.back().run == "make check");
}

TEST_CASE("an idle sandbox pauses after its time, or a minute after its last client, and a cell gets 30s more") {
  const TimeRules rules;
  const auto is_due = [&](const Idleness& idleness) { return is_due_to_pause(idleness, rules.idle_pause, rules); };
  CHECK_FALSE(is_due({15min - 1s}));
  CHECK(is_due({15min}));
  CHECK_FALSE(is_due({1h, 1h, true}));
  CHECK_FALSE(is_due({59s, 59s}));
  CHECK(is_due({60s, 60s}));
  CHECK_FALSE(is_due({0s, 89s, true, true}));
  CHECK(is_due({0s, 90s, true, true}));
  CHECK_FALSE(is_due({0s, std::nullopt, true, true}));
}

}  // namespace
}  // namespace sandglass
