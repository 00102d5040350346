// Makes the files of an archive. Small ones cost the kernel far more than their bytes, so they are made in batches, on
// as many threads as there are cores.
#pragma once

#include <deque>
#include <functional>
#include <future>
#include <memory>
#include <set>
#include <vector>

#include "common/base/fd.hpp"

namespace sandglass {

// A name in an open folder.
struct Place {
  std::shared_ptr<const Fd> folder;
  std::string path;

  const char* name() const { return &path[path.rfind('/') + 1]; }
  // Calls `create` again if a file or link was in its way. Throws if it fails.
  int replace_by(const std::function<int()>& create) const;
};

struct NewFile {
  Place place;
  mode_t mode;
  time_t modified;

  void make(const std::function<void(int file)>& fill) const;
};

class FileMaker {
 public:
  static constexpr std::size_t largest = 64UL << 10U;

  // These throw what an earlier file failed with.
  void add(NewFile file, std::string content);
  // Returns when all are made.
  void finish();
  // The same, if that path is among them.
  void finish_with(const std::string& path);

 private:
  using Batch = std::vector<std::pair<NewFile, std::string>>;
  struct Running {
    Batch batch;
    std::future<void> done;  // Waits when it is destroyed, so it comes last.
  };

  static void make_all(const Batch& batch);
  void await_oldest();

  Batch gathering_;
  std::deque<Running> running_;
  std::set<std::string> unmade_;
};

}  // namespace sandglass
