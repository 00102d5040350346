// Every command runs in a cgroup of its own, beneath one that keeps memory, CPU and process slots back for the agent.
#pragma once

#include <memory>
#include <vector>

#include "common/base/fd.hpp"
#include "common/base/units.hpp"

namespace sandglass {

class Cgroup {
 public:
  struct Use {
    std::chrono::microseconds cpu_time{};
    ByteSize peak_memory;
    std::uint64_t memory_kills = 0;
  };

  Cgroup(std::string path, std::uint64_t process_limit);

  int directory() const { return directory_.get(); }
  bool populated() const;
  void signal_all(int number) const;
  void kill();
  // What was used since the last call. The peak is 0 unless it is higher than before.
  Use take_use();

 private:
  friend class Cgroups;

  std::string path_;
  Fd directory_;
  Fd events_;
  Fd cpu_;
  Fd peak_;
  Fd memory_events_;
  Use total_;
  bool killed_ = false;
};

class Cgroups {
 public:
  Cgroups();

  // An empty cgroup.
  std::unique_ptr<Cgroup> take();
  // Processes may still be in it.
  void give_back(std::unique_ptr<Cgroup> cgroup);
  void remove_emptied();
  // The cgroup that holds them all, from the hierarchy's root.
  const std::string& parent() const { return parent_; }

 private:
  std::string parent_;
  std::uint64_t process_limit_ = 0;
  std::uint64_t made_ = 0;
  std::vector<std::unique_ptr<Cgroup>> spare_;
  std::vector<std::string> retired_;
};

}  // namespace sandglass
