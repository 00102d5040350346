#include "agent/container/verbs.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "agent/boot/init.hpp"
#include "agent/container/layer.hpp"
#include "agent/container/settings.hpp"
#include "agent/container/users.hpp"
#include "agent/net/setup.hpp"
#include "common/archive/walk.hpp"
#include "common/base/files.hpp"
#include "common/wire/messages.hpp"

namespace sandglass {
namespace {

ContainerSettings read_settings() {
  std::string text;
  read_into(STDIN_FILENO, [&](std::string_view piece) { text += piece; });
  return decode<ContainerSettings>(text, Encoding::json);
}

void make_temporary_folder() {
  if (::mkdir("/tmp", 0) == 0) check(::chmod("/tmp", 01777), "set the mode of", "/tmp");
}

void make_working_directory(ContainerSettings& settings, const Account& agent) {
  auto& directory = settings.directory;
  if (directory.empty()) return;
  directory = (std::filesystem::path("/") / directory).lexically_normal();
  if (file_exists(directory)) return;
  make_directories(directory, 0755);
  check(::chown(directory.c_str(), agent.uid, agent.gid), "give away", directory);
}

// `agent` sees the workspace with its own ids and those of `runner` swapped.
void keep_workspace_writable(const Account& agent, const Account& runner) {
  const Fd workspace = open_if_present(workspace_path, O_RDONLY | O_DIRECTORY);
  if (!workspace) return;
  walk_tree(workspace.get(), [&](const TreeEntry& entry) {
    if (entry.status.st_uid != agent.uid) return true;
    check(::fchownat(entry.parent, entry.name.c_str(), runner.uid, runner.gid, AT_SYMLINK_NOFOLLOW), "give away",
          entry.path);
    return true;
  });
}

void link_host_names() {
  for (const std::string name : {"/hostname", "/hosts"}) {
    remove_tree("/etc" + name);
    std::filesystem::create_symlink(run_directory + name, "/etc" + name);
  }
}

}  // namespace

void add_layer(const std::string& root) {
  change_root(root);
  apply_layer(STDIN_FILENO);
}

void make_bootable(const std::string& root) {
  auto settings = read_settings();
  change_root(root);
  const auto agent = agent_for(settings.user);
  const auto runner = runner_beside(agent);
  add_users(agent, runner);
  keep_workspace_writable(agent, runner);
  make_temporary_folder();
  make_working_directory(settings, agent);
  settings.save();
}

// The users keep their ids, which the workspace and the network's rules know them by.
void enter_container(const std::string& root) {
  const auto settings = read_settings();
  const auto agent = find_account(agent_user);
  const auto runner = find_account(runner_user);
  const auto certificates = read_file_if_present(operator_certificates);
  const Fd outside = open_file("/", O_PATH);
  for (const char* shared :
       {"/dev", "/proc", "/sys", run_directory, workspace_path, agent.home.c_str(), runner.home.c_str()}) {
    make_directories(root + shared, 0755);
    bind_mount(shared, (root + shared).c_str());
  }
  change_root(root);
  add_users({agent.name, agent.uid, agent.gid, {}, agent.home}, runner);
  make_temporary_folder();
  link_host_names();
  point_resolver_at_agent();
  if (certificates) trust_certificates(*certificates);
  settings.save();
  check(::symlinkat(root.c_str(), outside.get(), entered_container + 1), "make", entered_container);
}

}  // namespace sandglass
