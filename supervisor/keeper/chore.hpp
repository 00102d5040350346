// One of the agent's tools, run for the keeper's own ends.
#pragma once

#include "supervisor/keeper/guest_process.hpp"

namespace sandglass {

class Chore {
 public:
  using OnDone = std::function<void(const std::optional<Error>& failure)>;

  // `input`, if there is one, is a file for the tool to read.
  Chore(Guest& guest, const ToolRequest& request, const std::string& user, Fd input, OnDone on_done);
  Chore(const Chore&) = delete;
  Chore& operator=(const Chore&) = delete;
  ~Chore() { process_->abandon(); }

 private:
  void feed();

  Fd input_;
  Task feeding_;
  std::string errors_;
  std::shared_ptr<GuestProcess> process_;
};

}  // namespace sandglass
