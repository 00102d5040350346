#include "common/archive/walk.hpp"

#include <unistd.h>

#include <algorithm>
#include <climits>

#include "common/base/error.hpp"
#include "common/base/files.hpp"
#include "common/base/text.hpp"

namespace sandglass {
namespace {

// Every level holds a descriptor.
constexpr int max_depth = 500;

struct Walk {
  const std::function<bool(TreeEntry&)>& visit;
  const std::function<void(const TreeEntry&)>& unreadable;

  void list(int directory, const std::string& prefix, int depth) const {
    for (const auto& name : list_directory(directory)) {
      const auto path = prefix + name;
      TreeEntry entry{directory, name, path, {}};
      if (::fstatat(directory, name.c_str(), &entry.status, AT_SYMLINK_NOFOLLOW) != 0) {
        if (errno == ENOENT) continue;
        throw_errno("examine", path);
      }
      if (visit(entry) && entry.is_directory()) enter(entry, depth + 1);
    }
  }

  void enter(const TreeEntry& entry, int depth) const {
    const bool too_deep = depth > max_depth || entry.path.size() >= PATH_MAX;
    const Fd folder = too_deep ? Fd() : open_beneath(entry.parent, entry.name, O_RDONLY | O_DIRECTORY);
    const int cause = too_deep ? ENAMETOOLONG : errno;
    if (folder) {
      list(folder.get(), entry.path + "/", depth);
    } else if (cause != ENOENT) {
      if (!unreadable) throw_errno("enter", entry.path, cause);
      unreadable(entry);
    }
  }
};

}  // namespace

std::string TreeEntry::link_target() const {
  std::string target(PATH_MAX, '\0');
  const auto length = check(::readlinkat(parent, name.c_str(), target.data(), target.size()), "read the link", path);
  return target.substr(0, static_cast<std::size_t>(length));
}

Fd TreeEntry::open() {
  Fd file = open_beneath(parent, name, O_RDONLY | O_NONBLOCK | O_NOCTTY);
  if (!file || ::fstat(file.get(), &status) != 0) throw_errno("open", path);
  if (!is_file()) throw_errno("open", path, EINVAL);
  return file;
}

void walk_tree(int root, const std::function<bool(TreeEntry&)>& visit,
               const std::function<void(const TreeEntry&)>& unreadable) {
  Walk{visit, unreadable}.list(root, "", 0);
}

bool is_plain_relative_path(std::string_view path) {
  const auto parts = split(path, '/');
  const auto is_odd = [](std::string_view part) { return part == "." || part == ".." || part.size() > NAME_MAX; };
  return path.size() < PATH_MAX && path.find('\0') == std::string_view::npos &&
         parts.size() == static_cast<std::size_t>(std::ranges::count(path, '/')) + 1 &&
         std::ranges::none_of(parts, is_odd);
}

}  // namespace sandglass
