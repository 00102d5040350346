#include "supervisor/keeper/privileges.hpp"

#include <grp.h>
#include <sys/capability.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "common/confine/syscall_filter.hpp"
#include "supervisor/keeper/protocol.hpp"

namespace sandglass {
namespace {

void become(const HostUser& user) {
  check(::setgroups(user.groups.size(), user.groups.data()), "set the groups");
  check(::setgid(user.gid), "change the group");
  check(::setuid(user.uid), "change the user");
}

void clear_capabilities() {
  const std::unique_ptr<std::remove_pointer_t<cap_t>, int (*)(void*)> none(cap_init(), cap_free);
  check(cap_set_proc(none.get()), "drop capabilities");
}

}  // namespace

// Dropping the bounding set needs privilege, so it comes before the change of user.
void give_up_privileges(const std::optional<HostUser>& user) {
  if (user) {
    drop_bounding_capabilities();
    become(*user);
  }
  clear_capabilities();
  check(::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "forbid new privileges");
  check(::prctl(PR_SET_DUMPABLE, 0), "keep the secrets from debuggers and core files");
}

void close_system_calls() {
  SyscallFilter(Clone3::missing).deny({"execve", "execveat", "ptrace", "process_vm_writev", "pidfd_getfd"}).load();
}

}  // namespace sandglass
