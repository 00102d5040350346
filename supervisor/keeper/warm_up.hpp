// Runs what most sandboxes start with. In a template that fills the page cache, which all its clones share. In a spare
// it maps those pages, and has an emulator translate their code.
#pragma once

#include "supervisor/keeper/guest_process.hpp"

namespace sandglass {

class WarmUp {
 public:
  // Programs that the image lacks are no error.
  WarmUp(Guest& guest, std::vector<CommandSpec> commands, Callback on_done);
  WarmUp(const WarmUp&) = delete;
  WarmUp& operator=(const WarmUp&) = delete;
  // Kills the one that runs.
  ~WarmUp();

  static std::vector<CommandSpec> for_spare();
  static std::vector<CommandSpec> for_template();

 private:
  void advance();

  Guest& guest_;
  std::vector<CommandSpec> commands_;
  Callback on_done_;
  Task next_;
  std::size_t index_ = 0;
  std::shared_ptr<GuestProcess> process_;
};

}  // namespace sandglass
