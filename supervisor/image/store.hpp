// The images on this host. An image is immutable and named by its digest; a name such as "base" points at one.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/base/clock.hpp"
#include "supervisor/image/progress.hpp"

namespace sandglass {

struct Image {
  std::string name;
  std::string digest;  // "sha256:" and 64 digits.
  std::string architecture;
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
    field("built_at", built_at);
    field("root_size", root_size);
  }
};

// Any number of threads and processes may use one store at once.
class ImageStore {
 public:
  // Takes the absolute paths of the store, of the folder of recipes and of the static agent.
  ImageStore(std::string directory, std::string recipes, std::string agent);

  // By name or by digest.
  std::optional<Image> find(const std::string& reference) const;
  // Newest first, with those that their name no longer points at.
  std::vector<Image> list() const;
  // The version of each package in the image, by name.
  std::map<std::string, std::string> packages(const Image& image) const;
  // The names that `build` accepts. It also takes the absolute path of a .yaml file, whose stem names the image.
  std::vector<std::string> recipes() const;
  // Builds what has changed since the last build of this recipe, which may be nothing, and points its name at the
  // result. A build that fails leaves the store as it was; what a killed one leaves, the next removes.
  Image build(const std::string& recipe, const Progress& progress) const;

 private:
  std::string directory_;
  std::string recipes_;
  std::string agent_;
};

}  // namespace sandglass
