// Whatever an agent hands in, the bundle keeps within its limits, and its names within its folder.
#include "supervisor/keeper/hand_in.hpp"

#include "common/archive/walk.hpp"
#include "common/base/files.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace sandglass {
namespace {

constexpr const char* secret = "made-up-secret";
constexpr BundleLimits limits{.total_size = {50}, .files = 4, .file_size = {30}};

void require_sound(const BundleManifest& manifest) {
  std::set<std::string> names{exported_manifest};
  std::uint64_t total = 0;
  for (const auto& file : manifest.files) {
    const auto name = file.name.exact();
    require(is_plain_relative_path(name) && names.insert(name).second && name.find(secret) == std::string::npos);
    require(file.size <= limits.file_size);
    total += file.size.bytes;
  }
  require(total <= limits.total_size.bytes && manifest.files.size() <= limits.files);
}

}  // namespace

std::vector<std::string> fuzz_seeds() {
  const auto entry = [](const BundleEntry& what) { return frame_bytes(FrameType::open, encode(what)); };
  const auto file = [&](const char* path, std::string_view content) {
    return entry({path, {content.size()}}) + frame_bytes(FrameType::data, content) +
           frame_bytes(FrameType::end, encode(FileOutcome{}));
  };
  return {file("out/a", "some thirty bytes of plain text") + file(secret, secret),
          file("a", "twenty bytes of text") + entry({.path = "link", .link_target = "a"}) +
              entry({.path = "big", .omitted = Omission::file_size}) + entry({.path = "old", .unchanged = true}) +
              frame_bytes(FrameType::result, encode(BundleOutcome{{0}, 1}))};
}

void fuzz(std::string_view input) {
  static const TemporaryDirectory folder("sandglass-fuzz-");
  static const Fd directory = open_file(folder.path(), O_RDONLY | O_DIRECTORY);
  static const BundleRequest request{.patterns = {"."}, .limits = limits, .secrets = {secret}};
  static const Redactor redactor(request.secrets);
  static const KnownFiles earlier{{"old", {"stamp", {.size = {20}, .sha256 = "digest"}}}};
  for (const auto& name : list_directory(directory.get())) remove_tree(folder.path() + "/" + name);
  HandIn hand_in({directory.get(), request, redactor, earlier});
  hand_in.receive(input);
  require_sound(hand_in.manifest());
}

}  // namespace sandglass
