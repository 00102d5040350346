// A build's private folder in the store. One build of a name holds it at a time.
#pragma once

#include <string>

#include "common/base/fd.hpp"
#include "supervisor/image/progress.hpp"

namespace sandglass {

class Scratch {
 public:
  // Waits for any other build of `name`, and removes what killed builds of any name have left.
  Scratch(const std::string& store, const std::string& name, const Progress& progress);
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  std::string path(const std::string& entry) const { return folder_ + "/" + entry; }
  // Moves an entry into the store in one step. A file replaces the one that is there; a folder yields to it.
  void publish(const std::string& entry, const std::string& destination) const;

 private:
  Fd lock_;
  std::string folder_;
};

}  // namespace sandglass
