#include "agent/boot/init.hpp"

#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "agent/boot/devices.hpp"
#include "agent/boot/identity.hpp"
#include "agent/net/setup.hpp"
#include "common/base/error.hpp"
#include "common/base/files.hpp"
#include "common/wire/mailbox.hpp"

namespace sandglass {
namespace {

constexpr const char* root_device = "the root disk";
constexpr unsigned long data_only = MS_NOSUID | MS_NODEV;

void load_modules() {
  const Fd folder = open_file("/modules", O_RDONLY | O_DIRECTORY);
  for (const auto& name : list_directory(folder.get())) {
    const Fd module = open_file(name, O_RDONLY, 0, folder.get());
    // ENODEV is a driver for something that this CPU lacks.
    if (::syscall(SYS_finit_module, module.get(), "", 0) != 0 && errno != ENODEV) throw_errno("load", name);
  }
  remove_tree("/modules");
}

void grow_to_fill_disk(const Fd& device, const char* mount_point) {
  constexpr auto ext4_resize = _IOW('f', 16, std::uint64_t);
  std::uint64_t blocks = 0;
  check(::ioctl(device.get(), BLKGETSIZE64, &blocks), "measure", root_device);
  blocks /= 4096;
  check(::ioctl(open_file(mount_point, O_RDONLY).get(), ext4_resize, &blocks), "grow the filesystem on", root_device);
}

void switch_to_disk() {
  const Fd device = open_disk(root_disk_serial);
  make_directories("/disk");
  check(::mount(std::filesystem::read_symlink(path_of(device.get())).c_str(), "/disk", "ext4", MS_NOATIME, nullptr),
        "mount", root_device);
  grow_to_fill_disk(device, "/disk");
  for (const char* early : {"/dev", "/proc", "/sys"}) check(::umount2(early, MNT_DETACH), "unmount", early);
  check(::chdir("/disk"), "enter", "/disk");
  check(::mount(".", "/", nullptr, MS_MOVE, nullptr), "move the root");
  check(::chroot("."), "change the root");
}

void mount_kernel_folders() {
  mount_filesystem("devtmpfs", "/dev", MS_NOSUID);
  mount_filesystem("proc", "/proc", data_only | MS_NOEXEC);
  mount_filesystem("sysfs", "/sys", data_only | MS_NOEXEC);
}

void mount_system_folders() {
  mount_kernel_folders();
  mount_filesystem("devpts", "/dev/pts", MS_NOSUID | MS_NOEXEC, "gid=5,mode=620,ptmxmode=666");
  mount_filesystem("tmpfs", "/dev/shm", data_only);
  mount_filesystem("cgroup2", "/sys/fs/cgroup", data_only | MS_NOEXEC);
  mount_filesystem("tmpfs", "/run", data_only, "mode=755,size=10%");
  mount_filesystem("tmpfs", "/run/lock", data_only, "size=5m");
  make_directories(run_directory, 0755);
  for (const auto& [link, target] : {std::pair{"/dev/fd", "/proc/self/fd"},
                                     {"/dev/stdin", "/proc/self/fd/0"},
                                     {"/dev/stdout", "/proc/self/fd/1"},
                                     {"/dev/stderr", "/proc/self/fd/2"}}) {
    check(::symlink(target, link), "make", link);
  }
}

void tune_kernel() {
  for (const char* name : {"fs/protected_hardlinks", "fs/protected_symlinks", "fs/protected_fifos",
                           "fs/protected_regular", "kernel/dmesg_restrict", "kernel/kptr_restrict"}) {
    write_file(std::string("/proc/sys/") + name, "1");
  }
  const rlimit files{65536, 524288};
  check(::setrlimit(RLIMIT_NOFILE, &files), "raise the limit on open files");
}

}  // namespace

bool is_guest() { return file_exists(agent_program); }

bool boots_for(std::string_view purpose) {
  return read_file("/proc/cmdline").find("sandglass.for=" + std::string(purpose)) != std::string::npos;
}

void offer_commands_to_oom_killer() { write_file("/proc/self/oom_score_adj", "1000"); }

void block_signals() {
  sigset_t all;
  sigfillset(&all);
  ::sigprocmask(SIG_SETMASK, &all, nullptr);
}

void change_root(const std::string& folder) {
  check(::chroot(folder.c_str()), "change the root to", folder);
  check(::chdir("/"), "enter", "/");
}

void mount_filesystem(const char* type, const char* target, unsigned long flags, const char* options) {
  make_directories(target, 0755);
  check(::mount(type, target, type, flags, options), "mount", target);
}

void bind_mount(const char* source, const char* target) {
  check(::mount(source, target, nullptr, MS_BIND | MS_REC, nullptr), "mount", target);
}

void start_system() {
  block_signals();
  ::umask(022);
  mount_kernel_folders();
  load_modules();
  const Fd own_program = open_file("/init", O_RDONLY);
  switch_to_disk();
  mount_system_folders();
  read_into(own_program.get(), sink_to(open_file(agent_program, O_WRONLY | O_CREAT, 0755).get()));
  tune_kernel();
  set_up_network();
  prepare_identity();
}

}  // namespace sandglass
