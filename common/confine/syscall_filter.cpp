#include "common/confine/syscall_filter.hpp"

#include <sched.h>
#include <seccomp.h>
#include <sys/capability.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <array>
#include <memory>
#include <optional>

#include "common/base/error.hpp"

namespace sandglass {
namespace {

// ptrace stays open: the kernel already keeps it to one's own processes, and debuggers need it.
constexpr std::array denied_calls{
    "acct",       "add_key",           "bpf",        "chroot",          "delete_module", "finit_module",
    "fsconfig",   "fsmount",           "fsopen",     "fspick",          "init_module",   "ioperm",
    "iopl",       "kexec_file_load",   "kexec_load", "keyctl",          "mount",         "mount_setattr",
    "move_mount", "open_by_handle_at", "open_tree",  "perf_event_open", "pivot_root",    "quotactl",
    "reboot",     "request_key",       "setns",      "swapoff",         "swapon",        "syslog",
    "umount2",    "userfaultfd",
};

// Libraries probe for these and do without them.
constexpr std::array missing_calls{"io_uring_setup", "io_uring_enter", "io_uring_register"};

void expect(int result) {
  if (result < 0) throw_errno("set up the system call filter", {}, -result);
}

class Filter {
 public:
  Filter() : context_(seccomp_init(SCMP_ACT_ALLOW), seccomp_release) {
    if (!context_) expect(-ENOMEM);
    expect(seccomp_attr_set(context_.get(), SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ERRNO(ENOSYS)));
  }

  void fail(const char* name, int error, std::optional<scmp_arg_cmp> when = {}) {
    expect(seccomp_rule_add_array(context_.get(), SCMP_ACT_ERRNO(error), seccomp_syscall_resolve_name(name),
                                  when ? 1 : 0, when ? &*when : nullptr));
  }
  void load() { expect(seccomp_load(context_.get())); }

 private:
  std::unique_ptr<void, void (*)(scmp_filter_ctx)> context_;
};

scmp_arg_cmp low_half_is(unsigned argument, std::uint64_t value) {
  return {argument, SCMP_CMP_MASKED_EQ, UINT32_MAX, value};
}

}  // namespace

void load_syscall_filter(Clone3 clone3, std::span<const char* const> also_denied) {
  Filter filter;
  for (const char* name : denied_calls) filter.fail(name, EPERM);
  for (const char* name : also_denied) filter.fail(name, EPERM);
  for (const char* name : missing_calls) filter.fail(name, ENOSYS);
  for (const char* name : {"clone", "unshare"}) {
    filter.fail(name, EPERM, {{0, SCMP_CMP_MASKED_EQ, CLONE_NEWUSER, CLONE_NEWUSER}});
  }
  filter.fail("ioctl", EPERM, low_half_is(1, TIOCSTI));
  for (const int family : {AF_ALG, AF_VSOCK}) filter.fail("socket", EAFNOSUPPORT, low_half_is(0, family));
  if (clone3 == Clone3::missing) filter.fail("clone3", ENOSYS);
  filter.load();
}

void drop_bounding_capabilities() {
  for (cap_value_t capability = 0; capability < cap_max_bits(); ++capability) {
    check(cap_drop_bound(capability), "drop a capability");
  }
}

}  // namespace sandglass
