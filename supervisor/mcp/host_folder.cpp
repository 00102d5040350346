#include "supervisor/mcp/host_folder.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <filesystem>

#include "common/archive/walk.hpp"
#include "common/base/error.hpp"
#include "common/base/files.hpp"
#include "common/base/text.hpp"

namespace sandglass::mcp {
namespace {

namespace fs = std::filesystem;

Fd open_folder(int parent, const std::string& path) {
  Fd folder = open_beneath(parent, path, O_RDONLY | O_DIRECTORY);
  if (folder) return folder;
  const auto cause = errno == ELOOP ? "links are not followed" : std::generic_category().message(errno);
  throw Error(Code::file_error, fmt::format("cannot open the host's folder {}: {}", in_quotes(path), cause));
}

}  // namespace

HostFolder::HostFolder(const std::optional<std::string>& path) {
  if (!path) return;
  root_ = open_file(*path, O_RDONLY | O_DIRECTORY);
  path_ = fs::canonical(*path);
}

std::string HostFolder::relative(const std::string& path) const {
  if (!root_)
    throw Error(Code::forbidden, "no folder of the host was granted; the user can start `sandglass mcp --dir FOLDER`");
  std::string inside = (fs::path(path_) / path).lexically_normal().lexically_relative(path_);
  if (inside.ends_with('/')) inside.pop_back();
  if (inside == "." || is_plain_relative_path(inside)) return inside;
  throw Error(Code::forbidden,
              fmt::format("{} is outside {}, the only folder that was granted", in_quotes(path), path_));
}

Fd HostFolder::open(const std::string& path) const { return open_folder(root_.get(), relative(path)); }

// Tools on the host run what they find in hidden folders, such as .git/hooks.
std::string HostFolder::fill_new(const std::string& path, const std::function<void(int)>& fill) const {
  const fs::path inside = relative(path);
  if (("/" + inside.string()).find("/.") != std::string::npos) {
    throw Error(Code::invalid_argument, "name a new folder, and none that is hidden, such as outputs/run-1");
  }
  Fd parent = duplicate(root_.get());
  for (const auto& name : inside.parent_path()) {
    ::mkdirat(parent.get(), name.c_str(), 0777);
    parent = open_folder(parent.get(), name);
  }
  const std::string name = inside.filename();
  if (::mkdirat(parent.get(), name.c_str(), 0777) != 0) {
    if (errno != EEXIST) throw_errno("make", path);
    throw Error(Code::conflict, in_quotes(path) + " exists, and nothing on the host is overwritten; name a new folder");
  }
  try {
    fill(open_folder(parent.get(), name).get());
  } catch (const std::exception&) {
    remove_tree(path_of(parent.get()) + "/" + name);
    throw;
  }
  return path_ / inside;
}

}  // namespace sandglass::mcp
