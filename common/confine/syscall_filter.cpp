#include "common/confine/syscall_filter.hpp"

#include <sched.h>
#include <seccomp.h>
#include <sys/capability.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <array>

#include "common/base/error.hpp"
#include "common/base/files.hpp"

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

}  // namespace

SyscallFilter::SyscallFilter(Clone3 clone3) : context_(seccomp_init(SCMP_ACT_ALLOW), seccomp_release) {
  if (!context_) expect(-ENOMEM);
  expect(seccomp_attr_set(context_.get(), SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ERRNO(ENOSYS)));
  for (const char* name : denied_calls) fail(name, EPERM);
  for (const char* name : missing_calls) fail(name, ENOSYS);
  for (const char* name : {"clone", "unshare"}) fail(name, EPERM, {{0, CLONE_NEWUSER, CLONE_NEWUSER}});
  fail("ioctl", EPERM, {{1, UINT32_MAX, TIOCSTI}});
  for (const unsigned family : {AF_ALG, AF_VSOCK}) fail("socket", EAFNOSUPPORT, {{0, UINT32_MAX, family}});
  if (clone3 == Clone3::missing) fail("clone3", ENOSYS);
}

SyscallFilter& SyscallFilter::deny(std::initializer_list<const char*> names) {
  for (const char* name : names) fail(name, EPERM);
  return *this;
}

void SyscallFilter::fail(const char* name, int error, std::optional<Test> when) {
  fail(seccomp_syscall_resolve_name(name), error, when);
}

void SyscallFilter::fail(int number, int error, std::optional<Test> when) {
  const auto test = when.value_or(Test{});
  const scmp_arg_cmp comparison{test.argument, SCMP_CMP_MASKED_EQ, test.mask, test.value};
  expect(seccomp_rule_add_array(context_.get(), SCMP_ACT_ERRNO(error), number, when ? 1 : 0, &comparison));
}

void SyscallFilter::load() { expect(seccomp_load(context_.get())); }

std::string SyscallFilter::compile() {
  const Fd file = make_memory_file("");
  expect(seccomp_export_bpf(context_.get(), file.get()));
  return read_file(path_of(file.get()));
}

void drop_bounding_capabilities() {
  for (cap_value_t capability = 0; capability < cap_max_bits(); ++capability) {
    check(cap_drop_bound(capability), "drop a capability");
  }
}

}  // namespace sandglass
