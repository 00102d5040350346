// A command that the keeper runs for its own ends. It is in no log.
#pragma once

#include "common/wire/tools.hpp"
#include "supervisor/keeper/guest_process.hpp"

namespace sandglass {

class Chore {
 public:
  using OnResult = std::function<void(const CommandResult& result, const std::string& errors)>;
  using OnToolDone = std::function<void(const std::optional<Error>& failure)>;

  // `input`, if there is one, is a file for it to read. Only the last of its errors are kept.
  Chore(Guest& guest, CommandSpec command, Fd input, ByteSink output, OnResult on_result);
  Chore(Guest& guest, const ToolRequest& request, const std::string& user, Fd input, const OnToolDone& on_done);
  Chore(const Chore&) = delete;
  Chore& operator=(const Chore&) = delete;
  ~Chore() { process_->abandon(); }

 private:
  void take(const Frame& frame);
  void feed();

  Fd input_;
  ByteSink output_;
  Task feeding_;
  std::string errors_;
  std::shared_ptr<GuestProcess> process_;
};

}  // namespace sandglass
