#include "common/archive/unpack.hpp"

#include <doctest/doctest.h>

#include <filesystem>

#include "common/archive/tar_writer.hpp"
#include "tests/unit/image/support.hpp"

namespace sandglass {
namespace {

namespace fs = std::filesystem;
using doctest::Contains;

TarMember tar_file(const std::string& path, mode_t mode = 0644) { return {path, S_IFREG | mode, 3}; }
TarMember link(const std::string& path, const std::string& target) { return {path, S_IFLNK | 0777, 0, 0, target}; }

// Each file holds "new".
std::string archive_of(const std::vector<TarMember>& members) {
  std::string bytes;
  TarWriter tar([&](std::string_view piece) { bytes += piece; });
  for (const auto& member : members) {
    tar.add(member);
    if (S_ISREG(member.mode)) tar.write("new");
  }
  tar.finish();
  return bytes;
}

struct UnpackTarget {
  image_test::Folder folder;
  std::string victim = folder.write("outside/victim", "old");
  fs::path root = folder.path("target");

  std::string unpack(const std::string& archive) const {
    make_directories(root);
    auto error = image_test::error_of(
        [&] { unpack_tar(make_memory_file(archive).get(), open_file(root, O_RDONLY | O_DIRECTORY).get()); });
    CHECK(read_file(victim) == "old");
    CHECK(list_directory(open_file(folder.path("outside"), O_RDONLY).get()).size() == 1);
    return error;
  }
};

TEST_CASE_FIXTURE(UnpackTarget, "an archive's missing folders are made, and its names kept byte for byte") {
  CHECK(unpack(archive_of({tar_file("./a/b/\xff\n"), tar_file("tool", 0755)})) == "no error");
  CHECK(read_file(root / "a/b/\xff\n") == "new");
  CHECK((fs::status(root / "tool").permissions() & fs::perms::owner_exec) != fs::perms::none);
}

TEST_CASE_FIXTURE(UnpackTarget, "an archive's name that leads outside is refused") {
  for (const std::string& name : {victim, std::string("../outside/victim"), std::string("a/../../outside/new")}) {
    CHECK(unpack(archive_of({tar_file(name)})).c_str() == Contains("outside the target folder"));
  }
}

TEST_CASE_FIXTURE(UnpackTarget, "an archive is not unpacked through a link, new or old") {
  CHECK(unpack(archive_of({link("way", "../outside"), tar_file("way/victim")})).c_str() ==
        Contains("through the link"));
  CHECK(unpack(archive_of({{"way", S_IFDIR | 0755}, tar_file("way/deep/new")})).c_str() ==
        Contains("through the link"));
}

TEST_CASE_FIXTURE(UnpackTarget, "an archive's file replaces a link rather than what it leads to") {
  CHECK(unpack(archive_of({link("soft", victim), tar_file("soft")})) == "no error");
  fs::create_hard_link(victim, root / "hard");
  CHECK(unpack(archive_of({tar_file("hard")})) == "no error");
  CHECK(read_file(root / "soft") + read_file(root / "hard") == "newnew");
}

TEST_CASE_FIXTURE(UnpackTarget, "an archive that is cut within a file or a header is an error") {
  const auto archive = archive_of({tar_file("a"), tar_file("b")});
  for (const std::size_t size : {100, 514, 1100}) {
    CHECK(unpack(archive.substr(0, size)).c_str() == Contains("cannot read the tar archive"));
  }
}

}  // namespace
TEST_CASE("among many small files the last entry of a name wins, and a failure is not lost") {
  const UnpackTarget target;
  std::vector<TarMember> members;
  members.reserve(1002);
  for (int number = 0; number < 1000; ++number) members.push_back(tar_file("many/" + std::to_string(number), 0600));
  members.push_back(tar_file("many/900", 0700));
  members.push_back(link("many/999", "elsewhere"));
  CHECK(target.unpack(archive_of(members)) == "no error");
  CHECK(list_directory(open_file(target.root / "many", O_RDONLY).get()).size() == 1000);
  CHECK(read_file(target.root / "many/500") == "new");
  CHECK(fs::status(target.root / "many/900").permissions() == fs::perms::owner_all);
  CHECK(fs::read_symlink(target.root / "many/999") == "elsewhere");

  members[3] = tar_file("many");
  CHECK(target.unpack(archive_of(members)).find("cannot make") == 0);
}

}  // namespace sandglass
