// How a bundle is handed in. The `bundle` tool writes frames: for each name an `open` with a BundleEntry; for a file
// that is sent, `data` and then `end` with a FileOutcome; and last a `result` with a BundleOutcome.
#pragma once

#include <array>

#include "common/wire/schema.hpp"

namespace sandglass {

struct BundleLimits {
  ByteSize total_size = 512_MiB;
  std::uint32_t files = 10'000;
  ByteSize file_size = 64_MiB;

  void fields(auto& field) {
    field("total_size", total_size);
    field("files", files);
    field("file_size", file_size);
  }
};

// Why something that matched is not in the bundle. The first three are the limits.
enum class Omission : std::uint8_t { total_size, files, file_size, secret, special_file, unreadable, name };
inline std::span<const std::string_view> names_of(Omission /*tag*/) {
  static constexpr auto names = std::to_array<std::string_view>(
      {"total_size", "files", "file_size", "secret", "special_file", "unreadable", "name"});
  return names;
}

// Omissions past this many are only counted.
constexpr std::size_t max_listed_omissions = 10'000;

// Applies the limits, in the agent and again in the keeper.
class BundleBudget {
 public:
  explicit BundleBudget(const BundleLimits& limits) : left_(limits) {}

  // Takes room for a file, or names the limit that it does not fit in.
  std::optional<Omission> admit(ByteSize size) {
    if (size > left_.file_size) return Omission::file_size;
    if (left_.files == 0) return Omission::files;
    if (size > left_.total_size) return Omission::total_size;
    --left_.files;
    left_.total_size.bytes -= size.bytes;
    return std::nullopt;
  }
  // For a file that was admitted and then not kept.
  void give_back(ByteSize size) {
    ++left_.files;
    left_.total_size.bytes += size.bytes;
  }

 private:
  BundleLimits left_;
};

struct BundleRequest {
  std::vector<std::string> patterns;
  BundleLimits limits;
  std::vector<std::string> secrets;
  StringMap known;  // Paths and stamps of files that need not be sent again.

  void fields(auto& field) {
    field("patterns", patterns);
    field("limits", limits);
    field("secrets", secrets);
    field("known", known);
  }
};

struct BundleEntry {
  std::string path;
  ByteSize size;  // When it was opened. A file that grows is cut here.
  bool executable = false;
  std::optional<std::string> link_target;
  std::optional<Omission> omitted;
  std::string stamp;  // Differs once the file has changed. Empty if that cannot be promised.
  bool unchanged = false;

  void fields(auto& field) {
    field.required("path", path);
    field("size", size);
    field("executable", executable);
    field("link_target", link_target);
    field("omitted", omitted);
    field("stamp", stamp);
    field("unchanged", unchanged);
  }
};

struct FileOutcome {
  std::uint64_t masked = 0;
  std::optional<Omission> omitted;
  bool cut = false;

  void fields(auto& field) {
    field("masked", masked);
    field("omitted", omitted);
    field("cut", cut);
  }
};

struct BundleOutcome {
  std::vector<std::uint16_t> unmatched_patterns;  // Their indexes.
  std::uint32_t unlisted_omissions = 0;

  void fields(auto& field) {
    field("unmatched_patterns", unmatched_patterns);
    field("unlisted_omissions", unlisted_omissions);
  }
};

}  // namespace sandglass
