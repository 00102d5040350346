#include "supervisor/image/recipe.hpp"

#include <doctest/doctest.h>

#include "tests/unit/image/support.hpp"

using namespace sandglass;
using namespace sandglass::image_test;

namespace {

struct Recipes : Folder {
  Recipes() {
    write("own/base.yaml", "release: bookworm\npackages: [git, bash]\nscripts: [scripts/users.sh]\n");
    write("own/scripts/users.sh", "useradd agent\n");
  }

  Recipe load(const std::string& reference) const { return load_recipe(reference, path("own")); }

  // Without the file's path, with which it starts.
  std::string refusal(std::string_view content) const {
    const auto file = write("mine.yaml", content);
    const auto message = error_of([&] { load(file); });
    return message.starts_with(file) ? message.substr(file.size()) : message;
  }
};

}  // namespace

TEST_CASE_FIXTURE(Recipes, "a recipe adds to those that it extends, each with scripts from its own folder") {
  write("team/common.yaml", "extends: base\npackages: [jq, git]\nscripts: team.sh\n");
  write("team/team.sh", "echo team\n");
  const auto recipe = load(write("me/mine.yaml", "extends: ../team/common.yaml\nrelease: Trixie\npackages: g++\n"));
  CHECK(recipe.name == "mine");
  CHECK(recipe.release == "trixie");
  CHECK(recipe.packages == std::vector<std::string>{"bash", "g++", "git", "jq"});
  REQUIRE(recipe.scripts.size() == 2);
  CHECK(recipe.scripts[0].name == "users.sh");
  CHECK(recipe.scripts[1].content == "echo team\n");
}

TEST_CASE_FIXTURE(Recipes, "a script saved on Windows reads like a clean one") {
  write("own/scripts/users.sh", "\xef\xbb\xbfset -e\r\nuseradd agent\r\n");
  CHECK(load("base").scripts.at(0).content == "set -e\nuseradd agent\n");
}

TEST_CASE_FIXTURE(Recipes, "a broken recipe is refused with its line and the cause") {
  CHECK(refusal("extends: base\npakages: [jq]\n") == R"(:2:1: unknown key "pakages"; did you mean "packages"?)");
  CHECK(refusal("extends: bsae\n") == R"(:1:1: no recipe is named "bsae"; did you mean "base"?)");
  CHECK(refusal("extends: mine.yaml\n") == ":1:1: the recipes extend one another in a circle");
  CHECK(refusal("packages: [jq]\n") == ": the recipe has no release; add `extends: base`");
  CHECK(refusal("release: a/b\n").starts_with(R"(:1:1: "a/b" is not a Debian code name)"));
  CHECK(refusal("extends: base\npackages:\n- jq\n- a b\n").starts_with(R"(:4:3: "a b" is not one package)"));
  CHECK(refusal("extends: base\npackages: [--help]\n").starts_with(R"(:2:12: "--help" is not one package)"));
  CHECK(refusal("extends: base\nscripts: [gone.sh]\n").starts_with(":2:11: cannot open " + path("gone.sh")));
}

TEST_CASE_FIXTURE(Recipes, "a recipe is a known name or the absolute path of a file that can name an image") {
  write("outside.yaml", "extends: base\n");
  CHECK(recipe_names(path("own")) == std::vector<std::string>{"base"});
  CHECK(error_of([&] { load("../outside"); }).starts_with("no recipe is named"));
  CHECK(error_of([&] { load("outside.yaml"); }).ends_with("is not absolute"));
  CHECK(error_of([&] { load(path("gone.yaml")); }).ends_with("does not exist"));
  CHECK(error_of([&] { load(write("a b.yaml", "extends: base\n")); }).starts_with(R"("a b" cannot name an image)"));
}

TEST_CASE_FIXTURE(Recipes, "a recipe that two others extend is added once") {
  write("own/left.yaml", "extends: base\nconda: {tools: [uv]}\nchecks: [uv --version]\n");
  write("own/right.yaml", "extends: base\nconda: {tools: [go=1.23]}\ncontainers: [mysql:8]\n");
  const auto recipe = load(write("both.yaml", "extends: [left, right]\nfiles: {/etc/note: both.yaml}\n"));
  CHECK(recipe.scripts.size() == 1);
  CHECK(recipe.conda.at("tools") == std::vector<std::string>{"uv", "go=1.23"});
  CHECK(recipe.files.at("/etc/note").starts_with("extends:"));
  REQUIRE(recipe.checks.size() == 2);
  CHECK(recipe.checks[1].run == "docker image inspect mysql:8");
}

TEST_CASE_FIXTURE(Recipes, "nothing in a recipe names a path outside the image, or an option of a tool") {
  const auto says = [&](std::string_view content, std::string_view cause) {
    return refusal(content).find(cause) != std::string::npos;
  };
  CHECK(says("files: {/../etc/x: mine.yaml}\n", "is not the absolute path of a file in the image"));
  CHECK(says("conda: {../x: [uv]}\n", "is not the name of a folder"));
  CHECK(says("conda: {x: [other::uv]}\n", "is not one package"));
  CHECK(says("containers: [--help]\n", "is not a container image"));
}
