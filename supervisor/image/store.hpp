// The images on this host. An image is immutable and named by its digest; a name such as "base" points at one.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/clock.hpp"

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

// Told one line at a time what a build is doing.
using Progress = std::function<void(std::string_view line)>;

class ImageStore {
 public:
  ImageStore(std::string directory, std::string recipes, std::string agent);

  // By name or by digest.
  std::optional<Image> find(const std::string& reference) const;
  std::vector<Image> list() const;
  // The names that `build` accepts.
  std::vector<std::string> recipes() const;
  // Builds what has changed since the last build of this recipe, which may be nothing, and points its name at the
  // result.
  Image build(const std::string& name, const Progress& progress) const;

 private:
  std::string directory_;
  std::string recipes_;
  std::string agent_;
};

}  // namespace sandglass
