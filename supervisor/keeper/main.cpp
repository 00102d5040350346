// sandglass-keeper: started by the supervisor, once for each VM.
#include <unistd.h>

#include <csignal>

#include "common/base/files.hpp"
#include "supervisor/host/journal.hpp"
#include "supervisor/keeper/commission.hpp"
#include "supervisor/keeper/premises.hpp"
#include "supervisor/keeper/privileges.hpp"
#include "supervisor/keeper/purposes.hpp"
#include "supervisor/policy/time.hpp"
#include "supervisor/vm/cgroup.hpp"

namespace sandglass {
namespace {

Fd claim(const Fd& directory) {
  Fd lock = open_file(keeper_file::lock, O_WRONLY | O_CREAT, 0600, directory.get());
  check(::lockf(lock.get(), F_TLOCK, 0), "lock", keeper_file::lock);
  return lock;
}

// A spare's `commission` is replaced with the one that it waits for.
void keep(Commission& commission) {
  const auto& orders = commission.orders;
  HardDeadline deadline(boot_deadline(orders.config.time));
  if (orders.cgroup) enter_own_cgroup(*orders.cgroup, orders.boot.machine.size);
  auto files = open_machine_files(orders.boot);
  give_up_privileges(orders.user);
  add_own_files(files, orders.boot, commission.directory.get());
  Loop loop;
  Qemu qemu(loop, orders.boot, files);
  close_system_calls();
  const bool is_spare = orders.purpose == Purpose::spare;
  if (is_spare) {
    if (!stand_by({loop, deadline, files, qemu, orders}, STDIN_FILENO)) return;
    commission = receive_commission(STDIN_FILENO);
    deadline.move_to(boot_deadline(orders.config.time));
  }
  Premises premises{loop,
                    deadline,
                    files,
                    qemu,
                    orders,
                    commission.directory.get(),
                    claim(commission.directory),
                    std::move(commission.listener),
                    std::move(commission.source),
                    std::move(commission.cache),
                    is_spare};
  orders.purpose == Purpose::sandbox ? serve_sandbox(premises) : boot_clean(premises);
}

int keeper_main() {
  std::signal(SIGPIPE, SIG_IGN);
  auto commission = receive_commission(STDIN_FILENO);
  try {
    keep(commission);
    return 0;
  } catch (const std::exception& error) {
    if (commission.orders.purpose == Purpose::spare) throw;
    KeeperStatus status{.progress = commission.orders.progress};
    status.progress.end({SandboxEnd::boot_failed, Fault::platform, error.what()}, wall_now());
    replace_file(keeper_file::status, encode(status, Encoding::json), 0600, commission.directory.get());
    return 1;
  }
}

}  // namespace
}  // namespace sandglass

int main() {
  try {
    return sandglass::keeper_main();
  } catch (const std::exception& error) {
    sandglass::journal_failure("a keeper", error);
    return 1;
  }
}
