#include "agent/confine/workspace.hpp"

#include <fmt/core.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

#include "agent/boot/init.hpp"
#include "agent/confine/accounts.hpp"
#include "common/base/files.hpp"
#include "common/wire/messages.hpp"

namespace sandglass {
namespace {

// An id map in which all ids but two stand for themselves.
std::string map_swapping(std::uint32_t one, std::uint32_t other) {
  const auto [low, high] = std::minmax(one, other);
  std::string map;
  const auto add = [&](std::uint32_t from, std::uint32_t to, std::uint32_t count) {
    if (count > 0) map += fmt::format("{} {} {}\n", from, to, count);
  };
  add(0, 0, low);
  add(low, high, 1);
  if (low != high) add(low + 1, low + 1, high - low - 1);
  if (low != high) add(high, low, 1);
  add(high + 1, high + 1, UINT32_MAX - high - 1);
  return map;
}

// The kernel takes a mount's id map from a user namespace, and only a process can make one.
Fd namespace_swapping(const Account& one, const Account& other) {
  std::vector<char> stack(16384);
  const auto linger = [](void* /*unused*/) { return ::pause(); };
  const pid_t holder =
      check(::clone(linger, stack.data() + stack.size(), CLONE_NEWUSER | SIGCHLD, nullptr), "make a user namespace");
  write_file(fmt::format("/proc/{}/uid_map", holder), map_swapping(one.uid, other.uid));
  write_file(fmt::format("/proc/{}/gid_map", holder), map_swapping(one.gid, other.gid));
  Fd result = open_file(fmt::format("/proc/{}/ns/user", holder), O_RDONLY);
  ::kill(holder, SIGKILL);
  ::waitpid(holder, nullptr, 0);
  return result;
}

}  // namespace

void make_workspace() {
  const auto runner = find_account(runner_user);
  make_directories(workspace_path, 0755);
  check(::chown(workspace_path, runner.uid, runner.gid), "give away", workspace_path);
  // A mount point cannot be removed from under the other view. What `agent` makes there must not run as `runner`.
  bind_mount(workspace_path, workspace_path);
  const auto flags = MS_REMOUNT | MS_BIND | MS_NOSUID | MS_NOATIME;
  check(::mount(nullptr, workspace_path, nullptr, flags, nullptr), "restrict", workspace_path);
}

void show_workspace_as_agents(const std::string& root) {
  const auto target = root + workspace_path;
  const Fd swap = namespace_swapping(find_account(runner_user), find_account(agent_user));
  const Fd view(
      check(::open_tree(AT_FDCWD, workspace_path, OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC), "open", workspace_path));
  mount_attr attributes{.attr_set = MOUNT_ATTR_IDMAP | MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV,
                        .userns_fd = static_cast<std::uint64_t>(swap.get())};
  check(::mount_setattr(view.get(), "", AT_EMPTY_PATH, &attributes, sizeof attributes), "map", workspace_path);
  check(::move_mount(view.get(), "", AT_FDCWD, target.c_str(), MOVE_MOUNT_F_EMPTY_PATH), "mount", target);
}

}  // namespace sandglass
