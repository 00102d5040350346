// The store, with real namespaces and a builder that runs the recipe's scripts but installs no Debian.
#include "supervisor/image/store.hpp"

#include <doctest/doctest.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "common/base/text.hpp"
#include "supervisor/image/garbage.hpp"
#include "supervisor/image/kernel.hpp"
#include "supervisor/image/lifecycle.hpp"
#include "tests/unit/image/support.hpp"

using namespace sandglass;
using namespace sandglass::image_test;
using Lines = std::vector<std::string>;

namespace {

constexpr std::string_view builder = R"(set -e
cd "$1"
echo "sandglass: installing"
mkdir -p kernel/modules tree/home
touch tree/home/file kernel/modules/modules.dep
chown -R 1500:1500 tree
cp builder/vmlinuz kernel/
cp builder/modules.builtin kernel/modules/
printf '%s 1.0\n' "${@:4}" >packages
echo "$@" $SRANDOM >root
source scripts/*
)";

struct stat status_of(const std::string& path) {
  struct stat status{};
  check(::stat(path.c_str(), &status), "examine", path);
  return status;
}

struct Store : Folder {
  Store() {
    write("recipes/builder/make-root.sh", builder);
    write("recipes/builder/vmlinuz", bz_image("\177ELF kernel"));
    write("recipes/builder/modules.builtin", join(boot_modules(), "\n"));
    write("recipes/base.yaml", "release: bookworm\npackages: [git, make]\nscripts: [script.sh]\n");
    write("recipes/script.sh", "true\n");
    write("agent", "first agent");
  }

  Image build(const std::string& recipe = "base") {
    steps.clear();
    return store.build(recipe, [&](std::string_view step) { steps.emplace_back(step); });
  }
  // Another image of `base`, with a root of its own.
  Image fresh(bool candidate = false) const {
    return store.build("base", [](std::string_view /*step*/) {}, {.fresh = true, .candidate = candidate});
  }
  Image promoted() const {
    auto image = fresh(true);
    record_test(store, {.digest = image.digest, .passed = true});
    promote(store, image);
    return image;
  }
  Lines entries(const std::string& folder) const {
    return list_directory(open_file(path("store/" + folder), O_RDONLY).get());
  }
  // Makes the next build hang with a mount and a detached process, which holds the lock "alive" as long as it lives.
  void hang_next_build() const {
    write("recipes/script.sh", "mount -t tmpfs none tree/home; exec 7>'" + path("alive") +
                                   "'; flock 7; setsid sleep infinity & echo 'sandglass: hanging'; wait\n");
  }

  ImageStore store{path("store"), path("recipes"), path("agent")};
  Lines steps;
};

}  // namespace

TEST_CASE_FIXTURE(Store, "a built image is found by name and by digest") {
  CHECK(store.list().empty());
  CHECK(!store.find("base").has_value());
  const auto image = build();
  CHECK(steps.at(0) == "installing");
  CHECK(store.find("base").value().digest == image.digest);
  CHECK(store.find(image.digest).value().name == "base");
  CHECK(read_file(image.kernel) == "\177ELF kernel");
  CHECK(read_file(image.initramfs).find("first agent") != std::string::npos);
  CHECK(image.root_size.bytes == read_file(image.root).size());
  CHECK(store.packages(image) == std::map<std::string, std::string>{{"git", "1.0"}, {"make", "1.0"}});
  CHECK(entries("scratch").empty());
  for (const std::string other : {"", "..", "../names/base", "sha256:", "other"}) CHECK(!store.find(other).has_value());
}

TEST_CASE_FIXTURE(Store, "everyone can read an image's files and nobody can write them, whatever the umask") {
  const auto before = ::umask(077);
  const auto image = build();
  ::umask(before);
  for (const auto& file : {image.kernel, image.initramfs, image.root})
    CHECK(status_of(file).st_mode == (S_IFREG | 0444));
}

TEST_CASE_FIXTURE(Store, "nothing is built when the inputs mean the same") {
  const auto first = build();
  write("recipes/base.yaml", "# A comment.\nrelease: bookworm\npackages: [make, git]\nscripts: script.sh\n");
  CHECK(build().digest == first.digest);
  CHECK(steps.empty());
}

TEST_CASE_FIXTURE(Store, "a changed agent shares the root, and the old image stays") {
  const auto first = build();
  write("agent", "second agent");
  const auto second = build();
  CHECK(steps == Lines{"adding the agent"});
  CHECK(second.digest != first.digest);
  CHECK(status_of(second.root).st_ino == status_of(first.root).st_ino);
  CHECK(store.find("base").value().digest == second.digest);
  CHECK(store.find(first.digest).has_value());
  CHECK(store.list().size() == 2);
}

TEST_CASE_FIXTURE(Store, "a change to any other input makes a new root") {
  const auto first = build();
  SUBCASE("packages") { write("recipes/base.yaml", "release: bookworm\npackages: [git]\nscripts: [script.sh]\n"); }
  SUBCASE("release") { write("recipes/base.yaml", "release: trixie\npackages: [git, make]\nscripts: [script.sh]\n"); }
  SUBCASE("script") { write("recipes/script.sh", "echo changed\n"); }
  SUBCASE("builder") { write("recipes/builder/make-root.sh", std::string(builder) + "true\n"); }
  const auto second = build();
  CHECK(second.digest != first.digest);
  CHECK(status_of(second.root).st_ino != status_of(first.root).st_ino);
}

TEST_CASE_FIXTURE(Store, "a user's recipe is named by its file") {
  const auto image = build(write("elsewhere/mine.yaml", "extends: base\npackages: [jq]\n"));
  CHECK(store.find("mine").value().digest == image.digest);
  CHECK(store.packages(image).contains("jq"));
  CHECK(!store.find("base").has_value());
}

TEST_CASE_FIXTURE(Store, "a failing script gives its last lines and leaves the store as it was") {
  const auto good = build();
  write("recipes/script.sh", "echo 'sandglass: running it'; seq 100; printf 'no such tool' >&2; exit 3\n");
  const auto message = error_of([&] { build(); });
  CHECK(message.starts_with("the build failed while running it\n  82\n"));
  CHECK(message.ends_with("\n  100\n  no such tool"));
  CHECK(store.find("base").value().digest == good.digest);
  CHECK(entries("roots").size() == 1);
  CHECK(entries("images").size() == 1);
  CHECK(entries("scratch").empty());
}

TEST_CASE_FIXTURE(Store, "a cancelled build leaves no process or folder") {
  hang_next_build();
  const auto cancel = [](std::string_view step) {
    if (step == "hanging") throw Error(Code::conflict, "cancelled");
  };
  CHECK(error_of([&] { store.build("base", cancel); }) == "cancelled");
  lock_file(path("alive"));
  CHECK(entries("scratch").empty());
  CHECK(store.list().empty());
}

TEST_CASE_FIXTURE(Store, "a killed build leaves no process, and the next build of any name removes its folder") {
  hang_next_build();
  const pid_t child = check(::fork(), "fork");
  if (child == 0) {
    error_of([&] { store.build("base", [](std::string_view step) { step == "hanging" ? ::raise(SIGKILL) : 0; }); });
    ::_exit(1);
  }
  int ending = 0;
  ::waitpid(child, &ending, 0);
  REQUIRE(WIFSIGNALED(ending));
  lock_file(path("alive"));
  CHECK(entries("scratch") == Lines{"base"});
  CHECK(store.list().empty());

  write("recipes/script.sh", "true\n");
  build(write("other.yaml", "extends: base\n"));
  CHECK(entries("scratch").empty());
}

TEST_CASE_FIXTURE(Store, "a second build of a name waits for the first and takes its result") {
  Fd gate = lock_file(path("gate"));
  write("recipes/script.sh", "flock '" + path("gate") + "' true\n");
  std::thread rival;
  Image rival_image;
  const auto open_gate = [&](std::string_view step) {
    steps.emplace_back(step);
    gate.reset();
  };
  const auto image = store.build("base", [&](std::string_view step) {
    if (step == "installing") rival = std::thread([&] { rival_image = store.build("base", open_gate); });
  });
  rival.join();
  CHECK(steps == Lines{"waiting for another build of base"});
  CHECK(rival_image.digest == image.digest);
}

TEST_CASE_FIXTURE(Store, "builds of two names from the same inputs run side by side and end with one root") {
  const auto twin = write("twin.yaml", "extends: base\n");
  Image inner;
  const auto outer = store.build("base", [&](std::string_view step) {
    if (step == "installing") inner = build(twin);
  });
  CHECK(outer.digest != inner.digest);
  CHECK(status_of(outer.root).st_ino == status_of(inner.root).st_ino);
}

TEST_CASE_FIXTURE(Store, "a missing agent is named before anything is built") {
  remove_tree(path("agent"));
  CHECK(error_of([&] { build(); }).starts_with("the agent " + path("agent") + " is missing"));
  CHECK(steps.empty());
}

TEST_CASE_FIXTURE(Store, "an image of a newer format is refused") {
  replace_file(path("store/images/" + build().digest.substr(7) + "/manifest.json"), R"({"format": 2})");
  CHECK(error_of([&] { store.find("base"); }).find("built by a newer Sandglass") != std::string::npos);
}

TEST_CASE_FIXTURE(Store, "a fresh build replaces the root for later builds, and leaves the old image whole") {
  const auto first = build();
  const auto content = read_file(first.root);
  const auto second = fresh();
  CHECK(second.digest != first.digest);
  CHECK(build().digest == second.digest);
  CHECK(read_file(first.root) == content);
}

TEST_CASE_FIXTURE(Store, "once a name has been promoted, a build does not move it") {
  const auto trusted = promoted();
  const auto untested = fresh();
  CHECK(store.find("base").value().digest == trusted.digest);
  record_test(store, {.digest = untested.digest, .passed = true});
  record_test(store, {.digest = untested.digest, .passed = false});
  CHECK(error_of([&] { promote(store, untested); }).starts_with("the image failed its test"));
}

TEST_CASE_FIXTURE(Store, "three rollbacks are possible, and older images are garbage") {
  std::vector<Image> weeks(5);
  for (auto& week : weeks) week = promoted();
  CHECK(collect_garbage(store).images == Lines{weeks[0].digest});
  for (std::size_t week = 4; week > 1; --week) CHECK(roll_back(store, weeks[week]).digest == weeks[week - 1].digest);
  CHECK(error_of([&] { roll_back(store, weeks[4]); }) == "base does not point at that image");
  CHECK(error_of([&] { roll_back(store, weeks[1]); }) == "base has no earlier image to go back to");
  CHECK(store.find("base").value().digest == weeks[1].digest);
}

TEST_CASE_FIXTURE(Store, "a snapshot's pin keeps its image, root and template until the snapshot is gone") {
  const auto old = build();
  write("recipes/script.sh", "echo changed\n");
  const auto current = build();
  write("store/templates/pinned/image", old.digest + "\n");
  write("store/templates/current/image", current.digest + "\n");
  write("store/templates/booting.draft/memory", "");
  write("snapshot/image", old.digest + "\n");
  write("snapshot/template", "pinned\n");
  make_directories(path("store/pins"));
  check(::symlink(path("snapshot").c_str(), path("store/pins/one").c_str()), "link");
  CHECK(encode(collect_garbage(store)) == encode(Garbage{}));

  remove_tree(path("snapshot"));
  CHECK(encode(collect_garbage(store)) == encode(Garbage{{old.digest}, 1, 1}));
  CHECK(entries("templates") == Lines{"booting.draft", "current"});
  CHECK(entries("pins").empty());
  CHECK(entries("scratch").empty());
  CHECK(build().digest == current.digest);
}

TEST_CASE_FIXTURE(Store, "nothing is garbage while a home's database cannot be read") {
  const auto old = build();
  fresh();
  write("home/sandglass.db", "this is no database");
  register_home(store, path("home"));
  CHECK(error_of([&] { collect_garbage(store); }).starts_with("cannot tell which images the home " + path("home")));
  CHECK(store.find(old.digest).has_value());
}
