#include "supervisor/service/vault.hpp"

#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <filesystem>

#include "common/base/files.hpp"
#include "supervisor/host/sha256.hpp"

namespace sandglass {
namespace {

// Every user may write here. So each file has a name that nobody can foresee, and is believed only if it is ours.
constexpr const char* folder_path = "/dev/shm";

Fd open_folder() {
  Fd folder = open_file(folder_path, O_RDONLY | O_DIRECTORY);
  struct statfs filesystem{};
  check(::fstatfs(folder.get(), &filesystem), "examine", folder_path);
  if (filesystem.f_type == TMPFS_MAGIC || filesystem.f_type == RAMFS_MAGIC) return folder;
  throw Error(Code::unavailable, "secrets wait in /dev/shm, which is not in memory on this host; mount a tmpfs there");
}

}  // namespace

Vault::Vault(const std::string& home)
    : prefix_("sandglass-" + sha256_of(std::filesystem::canonical(home).string()).substr(0, 16) + "-") {}

void Vault::put(const std::string& id, const Launch& launch) const {
  const Fd folder = open_folder();
  const Fd file = open_file(".", O_WRONLY | O_TMPFILE, 0600, folder.get());
  write_all(file.get(), encode(launch));
  check(::linkat(AT_FDCWD, path_of(file.get()).c_str(), folder.get(), (prefix_ + id).c_str(), AT_SYMLINK_FOLLOW),
        "keep the secrets in", folder_path);
}

std::optional<Launch> Vault::get(const std::string& id) const {
  const Fd file = open_beneath(open_folder().get(), prefix_ + id, O_RDONLY | O_NONBLOCK);
  struct stat status{};
  if (!file || ::fstat(file.get(), &status) != 0 || status.st_uid != ::geteuid() || status.st_nlink != 1)
    return std::nullopt;
  return decode<Launch>(read_file(path_of(file.get())));
}

void Vault::drop(const std::string& id) const { ::unlink((std::string(folder_path) + "/" + prefix_ + id).c_str()); }

void Vault::drop_all_but(const std::set<std::string>& ids) const {
  for (const auto& name : list_directory(open_folder().get())) {
    if (name.starts_with(prefix_) && !ids.contains(name.substr(prefix_.size()))) drop(name.substr(prefix_.size()));
  }
}

}  // namespace sandglass
