#include "agent/exec/cgroups.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <utility>

#include "agent/heartbeat/kernel_counter.hpp"
#include "common/base/error.hpp"
#include "common/base/files.hpp"
#include "common/base/text.hpp"

namespace sandglass {
namespace {

constexpr ByteSize reserved_memory = 128_MiB;
constexpr std::uint64_t reserved_processes = 256;
// Making a cgroup costs more than running a small command, so an emptied one is used again. Its peak cannot be reset,
// and so hides any lower one: only a cgroup that has stayed this small is kept.
constexpr ByteSize reusable_peak = 4_MiB;
constexpr std::size_t max_spare = 4;

constexpr const char* hierarchy = "/sys/fs/cgroup";

void set(const std::string& file, std::string_view value) { write_file(hierarchy + file, value); }

// The root, or the cgroup that systemd has delegated to the service. Only the root may have both processes and
// children, so the agent leaves the other.
std::string claim_own_cgroup() {
  const auto line = read_file("/proc/self/cgroup");
  std::string own(trim(std::string_view(line).substr(line.find('/'))));
  if (own == "/") return "";
  make_directories(hierarchy + own + "/agent", 0755);
  set(own + "/agent/cgroup.procs", "0");
  return own;
}

std::uint64_t kernel_setting(const char* path) { return read_counter(open_file(path, O_RDONLY)); }

}  // namespace

Cgroup::Cgroup(std::string path, std::uint64_t process_limit) : path_(std::move(path)) {
  check(::mkdir(path_.c_str(), 0755), "make", path_);
  directory_ = open_file(path_, O_RDONLY | O_DIRECTORY);
  write_file("pids.max", std::to_string(process_limit), 0, directory());
  events_ = open_file("cgroup.events", O_RDONLY, 0, directory());
  cpu_ = open_file("cpu.stat", O_RDONLY, 0, directory());
  peak_ = open_file("memory.peak", O_RDONLY, 0, directory());
  memory_events_ = open_file("memory.events", O_RDONLY, 0, directory());
}

bool Cgroup::populated() const { return read_counter(events_, "populated") != 0; }

void Cgroup::signal_all(int number) const {
  const auto members = read_file_if_present("cgroup.procs", directory()).value_or("");
  for (const auto line : split(members, '\n')) {
    if (const auto pid = parse_integer<pid_t>(line); pid > 1) ::kill(*pid, number);
  }
}

void Cgroup::kill() {
  killed_ = true;
  // It is gone only if root has emptied and removed the cgroup.
  if (const Fd file = open_if_present("cgroup.kill", O_WRONLY, directory())) write_all(file.get(), "1");
}

Cgroup::Use Cgroup::take_use() {
  const Use now{std::chrono::microseconds(read_counter(cpu_, "usage_usec")), ByteSize{read_counter(peak_)},
                read_counter(memory_events_, "oom_kill ")};
  const Use before = std::exchange(total_, now);
  return {now.cpu_time - before.cpu_time, now.peak_memory > before.peak_memory ? now.peak_memory : ByteSize{},
          now.memory_kills - before.memory_kills};
}

Cgroups::Cgroups() {
  struct sysinfo machine{};
  ::sysinfo(&machine);
  const std::uint64_t memory = machine.freeram * machine.mem_unit;
  const auto slots =
      std::min(kernel_setting("/proc/sys/kernel/threads-max"), kernel_setting("/proc/sys/kernel/pid_max"));
  // One command cannot take all the slots, so another can still start beside a fork bomb.
  process_limit_ = std::min(slots / 4, memory >> 20U);

  constexpr std::string_view controllers = "+cpu +memory +pids";
  const auto own = claim_own_cgroup();
  parent_ = own + "/work";
  set(own + "/cgroup.subtree_control", controllers);
  make_directories(hierarchy + parent_, 0755);
  set(parent_ + "/cgroup.subtree_control", controllers);
  set(parent_ + "/memory.max", std::to_string(memory - std::min(reserved_memory.bytes, memory / 4)));
  set(parent_ + "/pids.max", std::to_string(slots - reserved_processes - slots / 8));
  set(parent_ + "/cpu.weight", "20");  // The agent weighs 100.
}

std::unique_ptr<Cgroup> Cgroups::take() {
  if (spare_.empty())
    return std::make_unique<Cgroup>(fmt::format("{}{}/{}", hierarchy, parent_, ++made_), process_limit_);
  auto cgroup = std::move(spare_.back());
  spare_.pop_back();
  return cgroup;
}

void Cgroups::give_back(std::unique_ptr<Cgroup> cgroup) {
  if (!cgroup->killed_ && cgroup->total_.peak_memory <= reusable_peak && spare_.size() < max_spare &&
      !cgroup->populated()) {
    spare_.push_back(std::move(cgroup));
  } else {
    retired_.push_back(cgroup->path_);
  }
}

void Cgroups::remove_emptied() {
  std::erase_if(retired_, [](const std::string& path) { return ::rmdir(path.c_str()) == 0 || errno == ENOENT; });
}

}  // namespace sandglass
