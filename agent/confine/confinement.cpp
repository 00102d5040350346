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

std::string mirror_of_root() {
  auto root = std::string(run_directory) + "/root";
  make_directories(root);
  bind_mount("/", root.c_str());
  return root;
}

void hide_other_users_processes() {
  mount_filesystem("proc", "/proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, "hidepid=invisible");
  cover_boot_id();
}

// The kernel refuses a new user namespace to a process in a chroot, whichever call asks. That lets the filter allow
// clone3, which is the only way to start a process inside a cgroup. So there is a chroot even with no container.
void confine_this_thread(const std::string& container) {
  enter_own_mount_namespace();
  show_workspace_as_agents(container);
  change_root(container.empty() ? mirror_of_root() : container);
  hide_other_users_processes();
  drop_bounding_capabilities();
  SyscallFilter(Clone3::allowed).load();
}

}  // namespace

Deputy::Deputy() {
  ::sem_init(&work_ready_, 0, 0);
  std::thread([this] {
    while (TEMP_FAILURE_RETRY(::sem_wait(&work_ready_)) == 0) std::exchange(work_, {})();
  }).detach();
}

void Deputy::run(Callback work) {
  work_ = std::packaged_task<void()>(std::move(work));
  auto done = work_.get_future();
  ::sem_post(&work_ready_);
  done.get();
}

Confinement::Confinement() {
  make_workspace();
  confine_this_thread("");
}

void Confinement::on_thread_for(bool privileged, Callback work) {
  auto* deputy = privileged ? for_privileged_ : for_others_;
  deputy == nullptr ? work() : deputy->run(std::move(work));
}

void Confinement::enter(const std::string& root) {
  Deputy* privileged = nullptr;
  Deputy* confined = nullptr;
  unconfined([&] {
    privileged = &in_container_.emplace_back();
    confined = &in_container_.emplace_back();
  });
  privileged->run([&] {
    check(::unshare(CLONE_FS), "stop sharing the root");
    change_root(root);
  });
  confined->run([&] { confine_this_thread(root); });
  for_privileged_ = privileged;
  for_others_ = confined;
}

}  // namespace sandglass
