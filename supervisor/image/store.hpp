// The images on this host. An image is immutable and named by its digest; a name such as "base" points at one for each
// architecture.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/base/clock.hpp"
#include "supervisor/image/progress.hpp"

namespace sandglass {

struct ImageCheck;

struct Image {
  std::string name;
  std::string digest;  // "sha256:" and 64 digits.
  std::string architecture;
  std::string version;  // The ISO week in which its root was made, such as 2027-W01.
  Timestamp built_at;
  ByteSize root_size;
  // Absolute paths of files that every user can read, once opened or reached.
  std::string kernel;
  std::string initramfs;
  std::string root;  // A raw ext4 filesystem with no partition table.

  void fields(auto& field) {
    field("name", name);
    field("digest", digest);
    field("architecture", architecture);
    field("version", version);
    field("built_at", built_at);
    field("root_size", root_size);
  }
};

struct BuildOptions {
  std::optional<std::string> architecture;  // The host's if left out.
  std::optional<std::string> release;       // In place of the recipe's.
  bool fresh = false;                       // Fetch everything again, though the recipe is unchanged.
  bool candidate = false;                   // Leave the name where it is.

  void fields(auto& field) {
    field("architecture", architecture);
    field("release", release);
    field("fresh", fresh);
    field("candidate", candidate);
  }
};

// Any number of threads and processes may use one store at once.
class ImageStore {
 public:
  // Fills the new folder `output` as build_root does, and gives the image's checks.
  using MakeRoot = std::function<std::vector<ImageCheck>(const std::string& work, const std::string& output)>;

  // Takes the absolute paths of the store, of the folder of recipes and of the static agent. The agent for another
  // architecture lies beside it, with "-" and that architecture after its name.
  ImageStore(std::string directory, std::string recipes, std::string agent);

  const std::string& directory() const { return directory_; }
  // By name or by digest. Of a name's images, it is the one for the host's architecture if there is one.
  std::optional<Image> find(const std::string& reference) const;
  std::optional<Image> find(const std::string& reference, const std::string& architecture) const;
  // Newest first, with those that their name no longer points at.
  std::vector<Image> list() const;
  // The version of each package in the image, by name.
  std::map<std::string, std::string> packages(const Image& image) const;
  // The names that `build` accepts. It also takes the absolute path of a .yaml file, whose stem names the image.
  std::vector<std::string> recipes() const;

  // Builds what has changed since the last build of this recipe, which may be nothing. A build that fails leaves the
  // store as it was; what a killed one leaves, the next removes. The name then points at the result, unless it is a
  // candidate or the name has ever been promoted.
  Image build(const std::string& recipe, const Progress& progress, const BuildOptions& options = {}) const;
  // The same for a root that comes from elsewhere than a recipe.
  Image add(const std::string& name, const MakeRoot& make, const Progress& progress, const BuildOptions& options) const;

 private:
  std::string read_agent(const std::string& architecture) const;

  std::string directory_;
  std::string recipes_;
  std::string agent_;
};

}  // namespace sandglass
