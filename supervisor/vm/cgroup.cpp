#include "supervisor/vm/cgroup.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

#include "common/base/files.hpp"

namespace sandglass {
namespace {

// Beyond the guest's own: QEMU's translated code and its threads for the disk, and the keeper's buffers and resolver.
constexpr ByteSize memory_for_host = 1536_MiB;
constexpr std::uint32_t cores_for_host = 1;
constexpr std::uint32_t threads_for_host = 256;
constexpr std::string_view cgroup_prefix = "vm-";

std::string named_cgroup() {
  const char* path = std::getenv("SANDGLASS_CGROUP");
  return path == nullptr ? "" : path;
}

void make_and_enter(const std::string& path, const Size& size) {
  if (::mkdir(path.c_str(), 0755) != 0 && errno != EEXIST) throw_errno("make the cgroup", path);
  write_file(path + "/memory.max", std::to_string(size.memory.bytes + memory_for_host.bytes));
  write_file(path + "/cpu.max", fmt::format("{} 100000", (size.cores + cores_for_host) * 100'000));
  write_file(path + "/pids.max", std::to_string(size.cores + threads_for_host));
  write_file(path + "/cgroup.procs", "0");
}

}  // namespace

std::optional<std::string> delegated_cgroup() {
  auto path = named_cgroup();
  if (path.empty()) return std::nullopt;
  try {
    write_all(open_file(path + "/cgroup.subtree_control", O_WRONLY).get(), "+cpu +memory +pids");
    return path;
  } catch (const Error& error) {
    throw Error(Code::unavailable,
                fmt::format("SANDGLASS_CGROUP is of no use: {}; it must name a cgroup v2 folder with no process in it, "
                            "delegated to this user with the cpu, memory and pids controllers",
                            error.what()));
  }
}

// Until a process is in it, the new cgroup is one of the empty ones that the supervisor removes.
void enter_own_cgroup(const std::string& parent, const Size& size) {
  const auto path = fmt::format("{}/{}{}", parent, cgroup_prefix, ::getpid());
  for (int tries_left = 2;; --tries_left) {
    try {
      make_and_enter(path, size);
      return;
    } catch (const Error&) {
      if (tries_left == 0) throw;
    }
  }
}

void remove_empty_cgroups() {
  const Fd parent(::open(named_cgroup().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!parent) return;
  for (const auto& name : list_directory(parent.get())) {
    if (name.starts_with(cgroup_prefix)) ::unlinkat(parent.get(), name.c_str(), AT_REMOVEDIR);
  }
}

}  // namespace sandglass
