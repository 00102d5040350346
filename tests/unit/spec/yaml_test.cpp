#include "supervisor/spec/yaml.hpp"

#include <doctest/doctest.h>
#include <fmt/core.h>

#include "supervisor/spec/sandbox_spec.hpp"
#include "tests/unit/image/support.hpp"

namespace sandglass {
namespace {

using doctest::Contains;

SandboxSpec load(const std::string& text) { return YamlFile("run.yaml", text).as<SandboxSpec>(); }

std::string yaml_refusal(const std::string& text) {
  return image_test::error_of([&] { load(text); });
}

TEST_CASE("a stray comma is refused rather than parsed for ever") {
  for (const char* text : {",", "project: a\n---\n,"}) CHECK(yaml_refusal(text).starts_with("run.yaml:"));
}

TEST_CASE("anchors and merges work") {
  const auto spec = load("env: &env {A: a, B: b}\nagent_env: *env\nrunner_env: {<<: *env, B: own}\n");
  CHECK(spec.agent_env == spec.env);
  CHECK(spec.runner_env == StringMap{{"A", "a"}, {"B", "own"}});
}

TEST_CASE("aliases that explode or cycle are refused") {
  std::string bomb = "a0: &a0 [x, x]\n";
  for (int i = 1; i < 12; ++i)
    bomb += fmt::format("a{0}: &a{0} [{1}{1}{1}{1}{1}{1}{1}{1}]\n", i, fmt::format("*a{}, ", i - 1));
  CHECK(yaml_refusal(bomb).c_str() == Contains("too large with its aliases expanded"));
  CHECK(yaml_refusal("steps: &a [*a]").c_str() == Contains("contains it"));
  CHECK(yaml_refusal("steps: *nowhere").starts_with("run.yaml:1:"));
}

TEST_CASE("deep nesting is refused") {
  for (const std::size_t depth : {17, 100'000}) {
    CHECK(yaml_refusal(std::string(depth, '[') + std::string(depth, ']')).c_str() == Contains("nested too deeply"));
  }
}

TEST_CASE("a repeated key is refused at its second place") {
  CHECK(yaml_refusal("env:\n  A: 1\n  A: 2\n") == "run.yaml:3:3: the key \"A\" appears twice");
}

TEST_CASE("an unclosed quote or bracket is refused") {
  for (const char* text :
       {"project: 'a\n", "project: \"a\nimage: b\n", "project: \"a", "steps: [a\n", "env: {A: a\n"}) {
    CAPTURE(text);
    CHECK(yaml_refusal(text).starts_with("run.yaml:"));
  }
}

TEST_CASE("a text stays as it was written") {
  CHECK(load("env: {A: 010, B: no, C: 1.10, D: 0x1F, E: ''}").env ==
        StringMap{{"A", "010"}, {"B", "no"}, {"C", "1.10"}, {"D", "0x1F"}, {"E", ""}});
  CHECK(load("steps:\n  - true\n  - |\n    a\n    b").steps.at(0).run == "true");
}

TEST_CASE("a number is decimal, and one with a unit is not taken for a count") {
  CHECK(load("class: {cores: 010, memory: 4 GiB}").size->custom.cores == 10);
  CHECK(yaml_refusal("class: {cores: 4GB}") == "run.yaml:1:9: \"cores\": \"4GB\" is not a whole number");
  CHECK(yaml_refusal("class: {memory: 16}").c_str() == Contains("needs a unit"));
}

TEST_CASE("what YAML would silently drop from a command or a value is refused") {
  CHECK(yaml_refusal("steps:\n  - !cmp a b\n").c_str() == Contains("put the value in quotes"));
  CHECK(yaml_refusal("env:\n  A:\n").c_str() == Contains("a value is missing"));
}

TEST_CASE("a step never loses the symbol that it starts with") {
  for (const char* step : {"! grep -q secret log", "{run: ! test -e x}", "&> log make"}) {
    CHECK(yaml_refusal(fmt::format("\xef\xbb\xbf# é\r\nsteps:\r\n  - {}\r\n", step)).c_str() ==
          Contains("put the value in quotes"));
  }
  CHECK(load("steps: ['! grep -q secret log']").steps.at(0).run == "! grep -q secret log");
  CHECK(load("steps:\n  - |\n    ! grep -q secret log\n").steps.at(0).run == "! grep -q secret log\n");
}

TEST_CASE("line endings and byte-order marks change nothing") {
  using namespace std::string_literals;
  for (const auto& text : {"#\rarch: é\r"s, "\xef\xbb\xbf#\r\narch: é"s, "\xff\xfe#\0\r\0a\0r\0c\0h\0:\0 \0\xe9\0"s,
                           "\xfe\xff\0#\0\n\0a\0r\0c\0h\0:\0 \0\xe9"s}) {
    CHECK(load(text).arch == "é");
  }
  CHECK(yaml_refusal("\nproject: caf\xe9\n") == R"(run.yaml:2: this is not UTF-8; save the file as "UTF-8")");
}

TEST_CASE("a syntax error names its likely cause") {
  CHECK(yaml_refusal("env:\n\tA: a\n").c_str() == Contains("not tabs"));
  CHECK(yaml_refusal("project:\u00a0a\nimage: b\n").c_str() == Contains("no-break space"));
  CHECK(yaml_refusal("```yaml\nproject: a\n```\n").c_str() == Contains("Markdown fence"));
  CHECK(yaml_refusal("steps:\n  - run: echo a: b\n").c_str() == Contains("put in quotes"));
}

TEST_CASE("one item may stand for a list, and a name for an object") {
  const auto spec = load("bundle: out\nsecrets: [A, {name: B, users: runner}]\nsource: .\n");
  CHECK(spec.bundle == std::vector<std::string>{"out"});
  CHECK(spec.secrets.at(0).name == "A");
  CHECK(spec.secrets.at(1).users == std::vector<std::string>{"runner"});
  CHECK(spec.source.dir == ".");
}

}  // namespace
}  // namespace sandglass
