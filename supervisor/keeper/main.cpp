// sandglass-keeper: started by the supervisor, once for each VM.
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "common/base/files.hpp"
#include "supervisor/keeper/premises.hpp"
#include "supervisor/keeper/privileges.hpp"
#include "supervisor/keeper/purposes.hpp"
#include "supervisor/policy/time.hpp"

namespace sandglass {
namespace {

Orders take_orders() {
  auto orders = decode<Orders>(read_file(path_of(STDIN_FILENO)));
  ::dup2(open_file("/dev/null", O_RDONLY).get(), STDIN_FILENO);  // They hold the secrets.
  if (orders.version != keeper_protocol_version)
    throw Error(Code::internal, "the supervisor is of another version; restart it");
  return orders;
}

Fd claim(const Fd& directory) {
  Fd lock = open_file(keeper_file::lock, O_WRONLY | O_CREAT, 0600, directory.get());
  check(::lockf(lock.get(), F_TLOCK, 0), "lock", keeper_file::lock);
  return lock;
}

void keep(const Orders& orders, HardDeadline& deadline, const Fd& directory) {
  Loop loop;
  Premises premises{loop,
                    orders,
                    deadline,
                    directory.get(),
                    claim(directory),
                    open_machine_files(orders.boot),
                    open_if_present(keeper_file::source, O_RDONLY, directory.get()),
                    open_if_present(keeper_file::old_cache, O_RDONLY, directory.get()),
                    read_ca_certificates(orders.config.network)};
  give_up_privileges(orders.user);
  add_own_files(premises.files, orders.boot, directory.get());
  orders.purpose == Purpose::sandbox ? serve_sandbox(premises) : boot_clean(premises);
}

int keeper_main() {
  std::signal(SIGPIPE, SIG_IGN);
  const auto orders = take_orders();
  HardDeadline deadline(boot_deadline(orders.config.time));
  const Fd directory = open_file(orders.directory, O_RDONLY | O_DIRECTORY);
  try {
    keep(orders, deadline, directory);
    return 0;
  } catch (const std::exception& error) {
    KeeperStatus status{.progress = orders.progress};
    status.progress.end({SandboxEnd::boot_failed, Fault::platform, error.what()}, wall_now());
    replace_file(keeper_file::status, encode(status, Encoding::json), 0600, directory.get());
    return 1;
  }
}

}  // namespace
}  // namespace sandglass

int main() {
  try {
    return sandglass::keeper_main();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "sandglass-keeper: %s\n", error.what());
    return 1;
  }
}
