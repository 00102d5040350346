#include "supervisor/spec/repository.hpp"

#include <doctest/doctest.h>

namespace sandglass {
namespace {

using doctest::Contains;

std::string parsed(const char* text) {
  const auto repository = parse_repository({.repo = text});
  return repository.url + " " + repository.place;
}

TEST_CASE("a repository is understood as people paste it") {
  for (const char* text : {"https://github.com/o/r", " github.com/o/r/ ", "HTTP://www.GitHub.com/o/r#readme",
                           "git@github.com:o/r", "ssh://git@github.com:22/o/r", "https://me@github.com/o/r?tab=x"}) {
    CHECK(parsed(text) == "https://github.com/o/r ");
  }
  CHECK(parsed("git@github.com:o/r.git") == "https://github.com/o/r.git ");
  CHECK(parsed("https://github.com/o/r/tree/feature/x/a%20b") == "https://github.com/o/r feature/x/a b");
  CHECK(parsed("https://github.com/o/r/releases/tag/v1") == "https://github.com/o/r v1");
  CHECK(parsed("https://gitlab.com/g/sub/r/-/tree/main/lib?ref_type=heads") == "https://gitlab.com/g/sub/r main/lib");
  CHECK(parsed("https://bitbucket.org/o/r/src/main/lib/") == "https://bitbucket.org/o/r main/lib");
  CHECK(parsed("https://codeberg.org/o/r/src/branch/main/lib") == "https://codeberg.org/o/r main/lib");
  CHECK(parsed("https://git.example.org:8443/a/tree/c.git") == "https://git.example.org:8443/a/tree/c.git ");
}

TEST_CASE("what is no repository is refused with the cause") {
  CHECK_THROWS_WITH(parsed("https://me:token@github.com/o/r"), Contains("holds a password"));
  CHECK_THROWS_WITH(parsed("file:///etc"), Contains("--copy"));
  CHECK_THROWS_WITH(parsed("https://github.com/o"), Contains("no repository"));
  CHECK_THROWS_WITH(parsed("https://github.com/o/r/pull/7"), Contains("pull/7"));
  CHECK_THROWS_WITH(parsed("https://github.com/o/r/tree/main/%2e%2e/x"), Contains("cannot be in a repository"));
  for (const char* text : {"", "o/r", "../r", "--upload-pack=x/y.z", "ext::sh -c x"})
    CHECK_THROWS_AS(parsed(text), Error);
  CHECK_THROWS_WITH(parse_repository({.repo = "github.com/o/r", .commit = "--force"}), Contains("not a commit"));
}

}  // namespace
}  // namespace sandglass
