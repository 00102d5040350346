#pragma once

#include <memory>
#include <string>

namespace sandglass {

// Removes a sandbox or a batch if this process is interrupted or fails before `keep`. A second signal leaves at once.
class Custody {
 public:
  Custody();
  Custody(const Custody&) = delete;
  Custody& operator=(const Custody&) = delete;
  ~Custody();

  // By its path in the API.
  void take(const std::string& path);
  void keep() { take({}); }
  // The one that interrupted this process, or 0.
  int signal() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace sandglass
