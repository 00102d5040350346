#include "supervisor/vm/jail.hpp"

#include <linux/filter.h>
#include <linux/landlock.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "common/base/error.hpp"
#include "common/confine/syscall_filter.hpp"
#include "supervisor/vm/storage.hpp"

namespace sandglass {
namespace {

// Older headers lack the later rights.
constexpr std::uint64_t to_read = LANDLOCK_ACCESS_FS_READ_FILE;
constexpr std::uint64_t to_run = to_read | LANDLOCK_ACCESS_FS_EXECUTE;
constexpr std::uint64_t to_truncate = 1U << 14U;
constexpr std::uint64_t to_control_device = 1U << 15U;
constexpr std::uint64_t to_change = to_read | LANDLOCK_ACCESS_FS_WRITE_FILE | to_truncate | to_control_device;

class Ruleset {
 public:
  explicit Ruleset(int version) : known_((1U << (version >= 5 ? 16 : 12 + std::min(version, 3))) - 1) {
    constexpr std::uint64_t sockets_and_signals = 3;
    const struct {
      std::uint64_t files, network, scopes;
    } handled{known_, 0, version >= 6 ? sockets_and_signals : 0};
    fd_.reset(
        static_cast<int>(check(::syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0), "use Landlock")));
  }

  // Files in memory are beyond Landlock's reach, and need no rule.
  void allow(const Fd& file, std::uint64_t rights) const {
    const landlock_path_beneath_attr rule{rights & known_, file.get()};
    if (file && ::syscall(SYS_landlock_add_rule, fd_.get(), LANDLOCK_RULE_PATH_BENEATH, &rule, 0) != 0 &&
        errno != EBADFD)
      throw_errno("add a Landlock rule");
  }
  void allow(const std::string& path, std::uint64_t rights) const {
    allow(Fd(::open(path.c_str(), O_PATH | O_CLOEXEC)), rights);
  }
  Fd take() { return std::move(fd_); }

 private:
  std::uint64_t known_;
  Fd fd_;
};

Fd ruleset_for(const std::string& program, const std::map<int, Fd>& files) {
  const int version = landlock_version();
  if (version == 0) return {};
  Ruleset rules(version);
  const std::string prefix = std::filesystem::canonical(program).parent_path().parent_path();
  for (const auto& folder : {prefix + "/lib", prefix + "/lib64", prefix + "/share/qemu"})
    rules.allow(folder, to_run | LANDLOCK_ACCESS_FS_READ_DIR);
  for (const char* folder : {"/usr/bin", "/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/share", "/lib", "/lib64"})
    rules.allow(folder, to_run | LANDLOCK_ACCESS_FS_READ_DIR);
  rules.allow(program, to_run);
  for (const char* path : {"/etc/ld.so.cache", "/dev/urandom", "/proc/sys/vm/overcommit_memory",
                           "/sys/kernel/mm/transparent_hugepage", "/sys/devices/system/cpu"})
    rules.allow(path, to_read);
  for (const char* device : {"/dev/kvm", "/dev/null"}) rules.allow(device, to_change);
  for (const auto& [number, file] : files)
    rules.allow(file, (::fcntl(file.get(), F_GETFL) & O_ACCMODE) == O_RDONLY ? to_read : to_change);
  return rules.take();
}

void keep_files_as_they_are(SyscallFilter& filter) {
  filter.deny({"truncate", "chmod", "fchmod", "fchmodat", "chown", "fchown", "lchown", "fchownat", "setxattr",
               "lsetxattr", "fsetxattr", "removexattr", "lremovexattr", "fremovexattr", "utime", "utimes", "futimesat",
               "utimensat"});
  constexpr int fchmodat2 = 452;
  constexpr int setxattrat = 463;
  constexpr int removexattrat = 466;
  constexpr int file_setattr = 469;
  for (const int number : {fchmodat2, setxattrat, removexattrat, file_setattr}) filter.fail(number, ENOSYS);
  // Before its third version, Landlock lets a file be emptied by opening it for anything but writing.
  filter.fail("openat2", ENOSYS);
  for (const unsigned access : {O_RDONLY, O_ACCMODE}) {
    filter.fail("open", EPERM, {{1, O_ACCMODE | O_TRUNC, access | O_TRUNC}});
    filter.fail("openat", EPERM, {{2, O_ACCMODE | O_TRUNC, access | O_TRUNC}});
  }
}

// QEMU opens its memory's file for writing even to map it privately, and opens no other without O_CLOEXEC. That call is
// made to return 0 instead: the descriptor that it has for the file already, which for a template is read-only.
void lend_memory_file(SyscallFilter& filter) {
  static_assert(slot::memory == 0);
  filter.fail("openat", 0, {{2, UINT32_MAX, O_RDWR}});
}

std::string filter_for_qemu() {
  SyscallFilter filter(Clone3::missing);
  filter.deny({"socket", "socketpair", "kill", "tkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo", "pidfd_open",
               "pidfd_send_signal", "pidfd_getfd", "ptrace", "process_vm_readv", "process_vm_writev"});
  filter.fail("prctl", EPERM, {{0, UINT32_MAX, PR_SET_PDEATHSIG}});
  keep_files_as_they_are(filter);
  lend_memory_file(filter);
  return filter.compile();
}

}  // namespace

int landlock_version() {
  return static_cast<int>(
      std::max(::syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION), 0L));
}

Jail::Jail(const std::string& program, const std::map<int, Fd>& files)
    : ruleset_(ruleset_for(program, files)), filter_(filter_for_qemu()) {}

bool Jail::enter() const {
  const sock_fprog program{static_cast<std::uint16_t>(filter_.size() / sizeof(sock_filter)),
                           reinterpret_cast<sock_filter*>(const_cast<char*>(filter_.data()))};
  return ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         (!ruleset_ || ::syscall(SYS_landlock_restrict_self, ruleset_.get(), 0) == 0) &&
         ::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

}  // namespace sandglass
