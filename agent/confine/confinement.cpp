#include "agent/confine/confinement.hpp"

#include <sched.h>
#include <sys/mount.h>
#include <unistd.h>

#include <thread>
#include <utility>

#include "agent/boot/identity.hpp"
#include "agent/boot/init.hpp"
#include "agent/confine/workspace.hpp"
#include "common/base/error.hpp"
#include "common/base/files.hpp"
#include "common/confine/syscall_filter.hpp"

namespace sandglass {
namespace {

// What root mounts later still shows up in it.
void enter_own_mount_namespace() {
  check(::mount(nullptr, "/", nullptr, MS_REC | MS_SHARED, nullptr), "share mounts");
  check(::unshare(CLONE_NEWNS), "make a mount namespace");
  check(::mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr), "stop sharing mounts");
}

// The kernel refuses a new user namespace to a process in a chroot, whichever call asks. That lets the filter allow
// clone3, which is the only way to start a process inside a cgroup.
void rule_out_user_namespaces() {
  const auto root = std::string(run_directory) + "/root";
  make_directories(root);
  bind_mount("/", root.c_str());
  check(::chroot(root.c_str()), "change the root");
  check(::chdir("/"), "enter", "/");
}

void hide_other_users_processes() {
  mount_filesystem("proc", "/proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, "hidepid=invisible");
  cover_boot_id();
}

}  // namespace

Confinement::Confinement() {
  ::sem_init(&work_ready_, 0, 0);
  std::thread([this] {
    while (TEMP_FAILURE_RETRY(::sem_wait(&work_ready_)) == 0) std::exchange(work_, {})();
  }).detach();
  make_workspace();
  enter_own_mount_namespace();
  show_workspace_as_agents();
  rule_out_user_namespaces();
  hide_other_users_processes();
  drop_bounding_capabilities();
  load_syscall_filter(Clone3::allowed);
}

void Confinement::unconfined(Callback work) {
  work_ = std::packaged_task<void()>(std::move(work));
  auto done = work_.get_future();
  ::sem_post(&work_ready_);
  done.get();
}

}  // namespace sandglass
