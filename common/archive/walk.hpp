// A depth-first walk in bytewise order of names, which follows no link.
#pragma once

#include <sys/stat.h>

#include <functional>
#include <string>

#include "common/base/fd.hpp"

namespace sandglass {

struct TreeEntry {
  int parent;
  const std::string& name;
  const std::string& path;  // From the root of the walk.
  struct stat status;

  bool is_directory() const { return S_ISDIR(status.st_mode); }
  bool is_file() const { return S_ISREG(status.st_mode); }
  bool is_link() const { return S_ISLNK(status.st_mode); }

  std::string link_target() const;
  // Opens a regular file and refreshes `status`. Throws if something else has taken its place.
  Fd open();
};

// `visit` returns whether to enter a folder. What vanishes meanwhile is passed over. A folder that cannot be entered
// throws, unless there is an `unreadable` to tell.
void walk_tree(int root, const std::function<bool(TreeEntry&)>& visit,
               const std::function<void(const TreeEntry&)>& unreadable = nullptr);

// Whether `path` is relative, with no empty, "." or ".." part and no NUL, and short enough for a filesystem.
bool is_plain_relative_path(std::string_view path);

}  // namespace sandglass
