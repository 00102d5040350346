#include "supervisor/keeper/hand_in.hpp"

#include <doctest/doctest.h>

#include "tests/unit/image/support.hpp"

namespace sandglass {
namespace {

using Names = std::vector<std::string>;

std::string entry(const BundleEntry& what) { return frame_bytes(FrameType::open, encode(what)); }
std::string data(std::string_view bytes) { return frame_bytes(FrameType::data, bytes); }
std::string file_end() { return frame_bytes(FrameType::end, encode(FileOutcome{})); }
std::string outcome(const BundleOutcome& what = {}) { return frame_bytes(FrameType::result, encode(what)); }

std::string handed_file(const std::string& path, std::string_view content = "x") {
  return entry({.path = path, .size = {content.size()}, .stamp = "stamp"}) + data(content) + file_end();
}

struct Receiver {
  image_test::Folder folder;
  Fd directory = open_file(folder.path("."), O_RDONLY | O_DIRECTORY);
  BundleRequest request{.patterns = {"."}, .secrets = {"first-secret", "other-secret"}};
  Redactor redactor{request.secrets};
  KnownFiles earlier;

  // A byte at a time.
  BundleManifest receive(std::string_view bytes) {
    HandIn hand_in({directory.get(), request, redactor, earlier});
    for (const char byte : bytes) hand_in.receive({&byte, 1});
    earlier = hand_in.known();
    return hand_in.manifest();
  }

  template <typename Files>
  static Names names_in(const Files& files) {
    Names names;
    for (const auto& each : files) names.push_back(each.name.exact());
    return names;
  }
};

TEST_CASE_FIXTURE(Receiver, "a handed-in file is stored under the digest of its masked content") {
  const auto manifest = receive(entry({"a", {14}}) + data("<first-") + data("secret>") + file_end() + outcome());
  const auto& stored = manifest.files.at(0);
  CHECK(stored.sha256 == sha256_of("<***>"));
  CHECK(stored.size.bytes == 5);
  CHECK(stored.masked == 1);
  CHECK(read_file(folder.path(*stored.sha256)) == "<***>");
}

TEST_CASE_FIXTURE(Receiver, "a handed-in name that could not be unpacked in place is left out") {
  for (const auto& name : Names{"", ".", "..", "/a", "a/", "a//b", "a/../b", {"a\0b", 3}, std::string(256, 'n')}) {
    CAPTURE(name);
    const auto manifest = receive(handed_file(name));
    CHECK(manifest.files.empty());
    CHECK(manifest.omitted.at(0).reason == Omission::name);
  }
}

TEST_CASE_FIXTURE(Receiver, "no handed-in file replaces another or the manifest") {
  const auto manifest = receive(handed_file("first-secret") + handed_file("other-secret") + handed_file("a/b") +
                                handed_file("a") + handed_file(exported_manifest));
  CHECK(names_in(manifest.files) == Names{"***", "***~2", "a/b", "a~4", "sandglass-manifest.json~5"});
}

TEST_CASE_FIXTURE(Receiver, "a smaller file still fits after a larger one was left out") {
  request.limits.total_size = {5};
  const auto manifest = receive(handed_file("a", "123") + handed_file("b", "123") + handed_file("c", "12"));
  CHECK(names_in(manifest.files) == Names{"a", "c"});
  CHECK(names_in(manifest.omitted) == Names{"b"});
  CHECK(list_directory(directory.get()).size() == 2);
}

TEST_CASE_FIXTURE(Receiver, "an unchanged file counts at its stored size, whatever is claimed") {
  request.limits.total_size = {5};
  receive(handed_file("a", "12345"));
  const auto manifest = receive(entry({.path = "a", .unchanged = true}) + handed_file("b"));
  CHECK(manifest.files.at(0).sha256 == sha256_of("12345"));
  CHECK(manifest.omitted.at(0).reason == Omission::total_size);
}

TEST_CASE_FIXTURE(Receiver, "a hand-in that is out of order is refused") {
  for (const auto& bytes : {data("x"), file_end(), entry({"a"}) + entry({"b"}), entry({"a"}) + outcome(),
                            entry({"a"}) + data(""), outcome() + handed_file("a"), outcome() + outcome(),
                            entry({.path = "new", .unchanged = true}), outcome({.unmatched_patterns = {1}})}) {
    CHECK_THROWS_AS(receive(bytes), Error);
  }
}

}  // namespace
}  // namespace sandglass
