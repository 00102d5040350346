// The one folder of this host that the tools may touch. No path leaves it or passes through a link.
#pragma once

#include <optional>

#include "common/base/fd.hpp"

namespace sandglass::mcp {

class HostFolder {
 public:
  // Without a path, every use is refused.
  explicit HostFolder(const std::optional<std::string>& path);

  // These take a path that is relative to the folder, or absolute and within it.
  Fd open(const std::string& path) const;
  // Makes a folder that did not exist, and removes it again if `fill` throws. Returns its absolute path.
  std::string fill_new(const std::string& path, const std::function<void(int folder)>& fill) const;

 private:
  std::string relative(const std::string& path) const;

  std::string path_;
  Fd root_;
};

}  // namespace sandglass::mcp
