#include "agent/files/handover.hpp"

#include <unistd.h>

#include <filesystem>

#include "agent/confine/accounts.hpp"
#include "agent/files/operations.hpp"
#include "common/archive/walk.hpp"
#include "common/base/files.hpp"
#include "common/wire/messages.hpp"

namespace sandglass {
namespace {

void give_to_runner(const char* folder) {
  const auto runner = find_account(runner_user);
  const Fd root = open_file(folder, O_RDONLY | O_DIRECTORY);
  check(::fchown(root.get(), runner.uid, runner.gid), "give away", folder);
  const auto visit = [&](const TreeEntry& entry) {
    if (entry.status.st_uid == 0 && (entry.is_directory() || entry.is_link() || entry.is_file())) {
      std::ignore = ::fchownat(entry.parent, entry.name.c_str(), runner.uid, runner.gid, AT_SYMLINK_NOFOLLOW);
    }
    return true;
  };
  walk_tree(root.get(), visit, [](const TreeEntry& /*too_deep*/) {});
}

void keep_links_out_of_workspace() {
  const std::filesystem::path source = sealed_source_path;
  walk_tree(open_file(source, O_RDONLY | O_DIRECTORY).get(), [&](const TreeEntry& entry) {
    if (!entry.is_link()) return true;
    const auto target = ((source / entry.path).parent_path() / entry.link_target()).lexically_normal();
    const auto inside = target.lexically_relative(workspace_path);
    if (*inside.begin() == "..") return true;
    ::unlinkat(entry.parent, entry.name.c_str(), 0);
    check(::symlinkat((source / inside).c_str(), entry.parent, entry.name.c_str()), "make", entry.path);
    return true;
  });
}

}  // namespace

void adopt_roots_files(const ToolRequest& /*request*/) { give_to_runner(workspace_path); }

void seal_source(const ToolRequest& /*request*/) {
  make_directories(sealed_source_path, 0700);
  copy_folder(workspace_path, sealed_source_path);
  keep_links_out_of_workspace();
  give_to_runner(sealed_source_path);
}

}  // namespace sandglass
