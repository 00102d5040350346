#include "supervisor/client/ignore.hpp"

#include <doctest/doctest.h>
#include <sys/stat.h>

#include <filesystem>
#include <random>
#include <set>

#include "common/base/files.hpp"
#include "common/base/text.hpp"
#include "supervisor/host/process.hpp"

namespace sandglass {
namespace {

namespace fs = std::filesystem;
using Paths = std::set<std::string>;

class Tree {
 public:
  std::string path(const std::string& relative) const { return folder_.path() + "/" + relative; }

  void add(const std::string& file, std::string_view content = {}) const {
    fs::create_directories(fs::path(path(file)).parent_path());
    write_file(path(file), content);
  }

  bool ignores(const std::string& file) const { return IgnoreRules(root_.get()).ignores(file, false); }

  Paths kept_files() const {
    IgnoreRules rules(root_.get());
    Paths kept;
    for (fs::recursive_directory_iterator entry(folder_.path()), end; entry != end; ++entry) {
      const auto relative = entry->path().string().substr(path("").size());
      if (relative == ".git" || rules.ignores(relative, entry->is_directory())) {
        entry.disable_recursion_pending();
      } else if (!entry->is_directory()) {
        kept.insert(relative);
      }
    }
    return kept;
  }

  Paths files_kept_by_git() const {
    git({"init", "--quiet", "--template="});
    const auto listing = git({"ls-files", "-z", "--others", "--exclude-standard"});
    Paths kept;
    for (const auto file : split(listing, '\0')) kept.emplace(file);
    return kept;
  }

 private:
  std::string git(std::vector<std::string> argv) const {
    argv.insert(argv.begin(), {"git", "-C", folder_.path()});
    Pipe output = make_pipe();
    Process process({argv, {{1, output.writer.get()}}, std::vector<std::string>{"GIT_CONFIG_NOSYSTEM=1"}});
    output.writer.reset();
    std::string text(1 << 20, '\0');
    text.resize(read_fully(output.reader.get(), text));
    REQUIRE(process.wait() == 0);
    return text;
  }

  TemporaryDirectory folder_{fs::temp_directory_path() / "sandglass-ignore-"};
  Fd root_ = open_file(folder_.path(), O_PATH | O_DIRECTORY);
};

class RandomProject {
 public:
  explicit RandomProject(unsigned seed) : random_(seed) {}

  void fill(const Tree& tree, const std::string& folder, int depth) {
    if (random_() % 3 != 0) tree.add(folder + ".gitignore", rules());
    for (int count = 0; count < 7; ++count) {
      const auto path = folder + pick("a,a,b,b,ab,ba,a.o,B,1,a ,a b,#a,!a,*,[a],],-,\\,é,:");
      if (fs::exists(tree.path(path))) continue;
      if (depth > 0 && random_() % 2 == 0) {
        fill(tree, path + "/", depth - 1);
      } else {
        tree.add(path);
      }
    }
  }

  std::string rules() {
    std::string text = random_() % 4 == 0 ? "\xEF\xBB\xBF" : "";
    for (auto lines = random_() % 6; lines > 0; --lines) {
      if (random_() % 3 == 0) text += pick("!,!,!/,/,/,#");
      for (auto names = random_() % 3; names > 0; --names) text += name() + pick("/,/,/,/,/,/,\\/,//");
      text += name() + pick("\n,\n,\n,\n,\r\n,/\n,  \n,/ \r\n");
    }
    return text + name();
  }

 private:
  std::string pick(std::string_view choices) {
    const auto all = split(choices, ',');
    return std::string(all[random_() % all.size()]);
  }

  // Git 2.39 reads `a**/b` against its own manual, so `**` never ends a longer name here.
  std::string name() {
    if (random_() % 2 == 0) return pick("a,b,*,**,**,***,**a,a*,*b,*a*");
    return pick("a,b,?,*,[,[,[!,[^,[a-,[[:,\\#,\\!,\\*,\\[,\\\\,[[:alpha:],[[:punct:],[![:lower:],[[:bad:]") +
           pick("a,b,?,.o,\\ , b,\\,],a],]],-],b],a-b],b-a],/a],\\]],:]],-a],--a],[:digit:]],[:upper:]-]");
  }

  std::mt19937 random_;
};

TEST_CASE("ignore rules: random trees keep the files that git keeps") {
  for (unsigned seed = 0; seed < 100; ++seed) {
    CAPTURE(seed);
    const Tree tree;
    RandomProject project(seed);
    project.fill(tree, "", 3);
    tree.add(".git/info/exclude", project.rules());
    REQUIRE(tree.kept_files() == tree.files_kept_by_git());
  }
}

TEST_CASE("ignore rules: .sandglassignore outranks every .gitignore") {
  const Tree tree;
  tree.add(".sandglassignore", "!*.env\nsecret\n");
  tree.add("app/.gitignore", "*.env\n!secret\n");
  tree.add("app/.sandglassignore", "prod.env\n");
  CHECK_FALSE(tree.ignores("app/test.env"));
  CHECK(tree.ignores("app/secret"));
  CHECK(tree.ignores("app/prod.env"));
}

TEST_CASE("ignore rules: only .sandglassignore reaches into .git") {
  const Tree tree;
  tree.add(".gitignore", "*\n");
  tree.add(".sandglassignore", ".git/hooks\n");
  CHECK_FALSE(tree.ignores(".git"));
  CHECK_FALSE(tree.ignores(".git/index"));
  CHECK(tree.ignores(".git/hooks"));
}

TEST_CASE("ignore rules: links, pipes and folders are not read as ignore files") {
  const Tree tree;
  tree.add("info/exclude", "*\n");
  tree.add("a/.gitignore/file");
  fs::create_symlink("info/exclude", tree.path(".gitignore"));
  fs::create_symlink(".", tree.path(".git"));
  REQUIRE(::mkfifo(tree.path(".sandglassignore").c_str(), 0600) == 0);
  CHECK_FALSE(tree.ignores("a/file"));
}

TEST_CASE("ignore rules: the files above one path share a limit") {
  const Tree tree;
  tree.add(".gitignore", std::string((1 << 20) - 1, '#'));
  tree.add("a/.gitignore", "x");
  tree.add("b/.gitignore", "xy");
  CHECK(tree.ignores("a/x"));
  CHECK_THROWS_WITH(tree.ignores("b/x"), doctest::Contains("b/.gitignore and the ignore files above it exceed"));
}

TEST_CASE("ignore rules: patterns full of wildcards are decided") {
  std::string stars;
  std::string spans;
  std::string deep;
  for (int count = 0; count < 60; ++count) {
    stars += "*a";
    spans += "**/a/";
    deep += "a/a/";
  }
  const Tree tree;
  tree.add(".gitignore", stars + "b\n" + spans + "b\n");
  CHECK_FALSE(tree.ignores(deep + std::string(250, 'a')));
  CHECK(tree.ignores(deep + "b"));
  CHECK(tree.ignores(std::string(250, 'a') + "b"));
}

}  // namespace
}  // namespace sandglass
