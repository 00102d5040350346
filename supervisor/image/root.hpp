// The slow part of an image, which does not depend on the agent: a folder with `root`, `kernel` and `modules/`.
#pragma once

#include <string>
#include <vector>

#include "common/wire/schema.hpp"
#include "supervisor/image/recipe.hpp"
#include "supervisor/image/store.hpp"

namespace sandglass {

// Everything that a root is made from, read once, so that a file edited during a build cannot end up in it unhashed.
struct RootInputs {
  Recipe recipe;
  std::vector<NamedFile> builder;
  std::vector<std::string> modules;
  std::string recipes;  // The folder, which has no part in the key.

  static RootInputs of(Recipe recipe, const std::string& recipes, const BuildOptions& options);
  // 64 digits that change whenever the root has to be built again.
  std::string key() const;
  // Writes them into a folder, as the scripts in builder/ read them.
  void stage(const std::string& folder) const;

  void fields(auto& field) {
    field("recipe", recipe);
    field("builder", builder);
    field("modules", modules);
  }
};

struct RootManifest {
  std::string digest;  // Of the files' content.
  Timestamp built_at;
  ByteSize size;
  StringMap packages;  // Versions by name.

  void fields(auto& field) {
    field.required("digest", digest);
    field("built_at", built_at);
    field("size", size);
    field("packages", packages);
  }
};

// Fills the new folder `output`, and leaves what it likes in the new folder `work`. Both are on one filesystem.
void build_root(const RootInputs& inputs, const std::string& work, const std::string& output, const Progress& progress);
// The parts of that. The first takes `vmlinuz` and `modules/` from the folder `kernel`. The second moves in the `root`
// that is in `work`, beside the list `packages`.
void take_kernel(const std::string& kernel, const std::string& architecture, const std::string& output);
void finish_root(const std::string& work, const std::string& output);
// Gives the folder `output` the kernel and modules of a root or an image.
void share_kernel(const std::string& folder, const std::string& output);

// Reads all of the root's or image's files.
RootManifest describe_root(const std::string& root, StringMap packages);
RootManifest read_root_manifest(const std::string& root);
std::vector<NamedFile> read_root_modules(const std::string& root);

void link_file(const std::string& existing, const std::string& path);
// Makes a file read-only for everyone, whatever the umask, and safe from a loss of power.
void seal_file(const std::string& path);
void write_sealed_file(const std::string& path, std::string_view bytes);

}  // namespace sandglass
