#include "supervisor/service/caches.hpp"

#include <unistd.h>

#include "common/archive/walk.hpp"
#include "common/base/files.hpp"
#include "supervisor/host/sha256.hpp"
#include "supervisor/keeper/protocol.hpp"

namespace sandglass {
namespace {

std::string caches_directory(const Home& home) { return home.path + "/caches"; }

std::string cache_path(const Home& home, const SandboxRecord& sandbox) {
  const std::vector key{sandbox.account, sandbox.project, sandbox.architecture};
  return caches_directory(home) + "/1-" + sha256_of(encode(key));
}

}  // namespace

void lend_cache(const Home& home, const SandboxRecord& sandbox, const std::string& directory) {
  std::ignore = ::link(cache_path(home, sandbox).c_str(), (directory + "/" + keeper_file::old_cache).c_str());
}

void take_back_cache(const Home& home, const SandboxRecord& sandbox, const std::string& directory) {
  ::unlink((directory + "/" + keeper_file::old_cache).c_str());
  const auto path = directory + "/" + keeper_file::new_cache;
  const Fd cache = open_if_present(path, O_RDONLY | O_NOFOLLOW);
  if (!cache) return;
  make_directories(caches_directory(home));
  check(::fsync(cache.get()), "write the dependency cache");
  check(::rename(path.c_str(), cache_path(home, sandbox).c_str()), "keep the dependency cache");
}

void remove_caches_from(const Home& home, Timestamp made_by) {
  const Fd folder = open_if_present(caches_directory(home), O_RDONLY);
  if (!folder) return;
  walk_tree(folder.get(), [&](const TreeEntry& entry) {
    if (Timestamp(std::chrono::seconds(entry.status.st_mtime)) <= made_by)
      ::unlinkat(entry.parent, entry.name.c_str(), 0);
    return false;
  });
}

}  // namespace sandglass
