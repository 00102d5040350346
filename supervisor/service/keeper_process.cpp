#include "supervisor/service/keeper_process.hpp"

#include <pwd.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "common/base/files.hpp"
#include "common/base/text.hpp"
#include "supervisor/host/paths.hpp"
#include "supervisor/host/unix_socket.hpp"
#include "supervisor/keeper/commission.hpp"
#include "supervisor/keeper/manifest.hpp"
#include "supervisor/vm/cgroup.hpp"

namespace sandglass {
namespace {

pid_t lock_holder(const Fd& file) {
  struct flock query{.l_type = F_WRLCK};
  return file && ::fcntl(file.get(), F_GETLK, &query) == 0 && query.l_type != F_UNLCK ? query.l_pid : 0;
}

Commission commission_for(Orders orders) {
  orders.config.accounts.clear();
  orders.user = keeper_user(orders.config);
  for (const auto& folder : {orders.directory, orders.directory + "/" + base_folder}) {
    if (orders.user && file_exists(folder))
      check(::lchown(folder.c_str(), orders.user->uid, orders.user->gid), "hand over", folder);
  }
  Commission commission{.directory = open_file(orders.directory, O_RDONLY | O_DIRECTORY)};
  if (orders.purpose == Purpose::sandbox) {
    orders.ca_certificates = read_ca_certificates(orders.config.network);
    commission.source = open_if_present(keeper_file::source, O_RDONLY | O_NOFOLLOW, commission.directory.get());
    commission.cache = open_if_present(keeper_file::old_cache, O_RDONLY | O_NOFOLLOW, commission.directory.get());
    commission.listener = listen_unix(orders.directory, keeper_file::socket);
  }
  commission.orders = std::move(orders);
  return commission;
}

}  // namespace

std::optional<HostUser> keeper_user(const Config& config) {
  if (::geteuid() != 0) return std::nullopt;
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> buffer{};
  ::getpwnam_r(config.vm_user.c_str(), &entry, buffer.data(), buffer.size(), &found);
  if (found == nullptr || entry.pw_uid == 0) {
    throw Error(Code::unavailable, "VMs cannot run as " + in_quotes(config.vm_user) +
                                       "; set vm_user in config.yaml to a user of this host who is not root");
  }
  HostUser user{entry.pw_uid, entry.pw_gid};
  if (struct stat kvm{}; ::stat("/dev/kvm", &kvm) == 0 && kvm.st_gid != 0) user.groups.push_back(kvm.st_gid);
  return user;
}

void commission(const KeeperProcess& spare, Orders orders) {
  send_commission(spare.socket, commission_for(std::move(orders)));
}

KeeperProcess start_keeper(Orders orders, Lifetime lifetime) {
  auto [ours, theirs] = make_socket_pair();
  const char* path = std::getenv("PATH");
  const ProcessSpec spec{.argv = {own_program("sandglass-keeper"), orders.id},
                         .descriptors = {{STDIN_FILENO, theirs.get()}, {STDERR_FILENO, STDERR_FILENO}},
                         .environment = {{std::string("PATH=") + (path == nullptr ? "/usr/bin" : path)}},
                         .lifetime = lifetime};
  orders.cgroup = delegated_cgroup();
  send_commission(ours, commission_for(std::move(orders)));
  return {Process(spec), std::move(ours)};
}

// The pid is trusted only if it still holds the lock after the pidfd has pinned it.
void kill_keeper(const std::string& directory) {
  const Fd lock = open_if_present(directory + "/" + keeper_file::lock, O_RDONLY);
  const pid_t holder = lock_holder(lock);
  const Fd process(holder > 0 ? static_cast<int>(::syscall(SYS_pidfd_open, holder, 0)) : -1);
  if (process && lock_holder(lock) == holder) ::syscall(SYS_pidfd_send_signal, process.get(), SIGKILL, nullptr, 0);
}

void remove_drafts(const std::string& directory) {
  const auto remove = [](const std::string& path, auto is_draft) {
    const Fd folder = open_if_present(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    for (const auto& name : folder ? list_directory(folder.get()) : std::vector<std::string>()) {
      if (is_draft(name)) ::unlinkat(folder.get(), name.c_str(), 0);
    }
  };
  remove(directory, [](const std::string& name) { return name.starts_with(std::string(keeper_file::status) + "."); });
  remove(directory + "/" + keeper_file::bundle,
         [](const std::string& name) { return name != stored_manifest && name.size() != 64; });
}

std::optional<KeeperStatus> read_keeper_status(const std::string& directory) {
  const auto text = read_file_if_present(directory + "/" + keeper_file::status);
  if (!text || text->empty()) return std::nullopt;  // A power cut can leave it empty.
  return decode<KeeperStatus>(*text, Encoding::json);
}

}  // namespace sandglass
