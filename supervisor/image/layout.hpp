// The store's folders. Whatever is in the first four arrived by one rename, and so is complete.
//
//   names/NAME       what the name points at; NAME@arm64 for that architecture
//   images/DIGITS/   manifest.json, initramfs, and hard links to a root's `kernel`, `modules/` and `root`
//   roots/KEY/       a built root, by the key of its inputs
//   tests/DIGITS     the report of the image's latest test
//   scratch/NAME/    a build of that name or a pull of that digest, which is in progress if locks/NAME is held
#pragma once

#include "common/base/fd.hpp"
#include "supervisor/image/recipe.hpp"
#include "supervisor/image/store.hpp"

namespace sandglass {

constexpr std::string_view digest_prefix = "sha256:";
// Raised when the manifest or the initramfs changes in a way that an older Sandglass would misread.
constexpr int image_format = 1;

struct ImageManifest {
  int format = image_format;
  Image image;
  StringMap packages;
  std::vector<ImageCheck> checks;

  void fields(auto& field) {
    field.required("format", format);
    image.fields(field);
    field("packages", packages);
    field("checks", checks);
  }
};

std::string image_digest(const std::string& name, const std::string& root_digest, std::string_view agent,
                         const std::vector<ImageCheck>& checks);
bool is_digest(std::string_view text);
std::string image_folder(const std::string& store, const std::string& digest);
std::string test_report_path(const std::string& store, const std::string& digest);
ImageManifest read_image_manifest(const std::string& store, const std::string& digest);
// Empty for a folder that is not there.
std::vector<std::string> entries_of(const std::string& folder);

// Held, never for long, by whoever changes a name or adds or removes an image or a root.
Fd lock_store(const std::string& store);

// A line for each digest, the current one first, and then the line "promoted" if only a promotion may move it.
struct ImageName {
  std::string path;
  std::vector<std::string> digests;
  bool promoted = false;

  static ImageName read(const std::string& path);
  static ImageName read(const std::string& store, const std::string& name, const std::string& architecture);
  void write() const;
  bool points_at(const std::string& digest) const { return !digests.empty() && digests.front() == digest; }
};

}  // namespace sandglass
