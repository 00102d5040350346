// Saves a running VM (saved_vm.hpp). The guest is stopped only while its memory is copied.
#pragma once

#include "supervisor/keeper/bundle.hpp"
#include "supervisor/keeper/premises.hpp"
#include "supervisor/vm/disk_chain.hpp"

namespace sandglass {

class Saver {
 public:
  // `heritage` is asked while the guest is quiet.
  Saver(Premises& premises, Guest& guest, const Redactor& redactor, std::function<Heritage()> heritage);

  // Afterwards the guest runs on, unless it was to be paused and nothing failed. A failure leaves no folder.
  void save(SaveOrder order, const std::vector<std::string>& secrets, OnDone on_done);

 private:
  void shorten_chain();
  void quiesce();
  void stop();
  void save_memory();
  void save_changed_memory();
  void complete();
  void finish(const std::optional<std::string>& failure);
  // For the end of a stage: goes on to the next, unless that stage failed.
  OnDone then(void (Saver::*next)());
  Fd create(const char* name) const;

  Premises& premises_;
  Guest& guest_;
  const Redactor& redactor_;
  std::function<Heritage()> heritage_;
  Fd base_;
  DiskChain chain_;
  SaveOrder order_;
  OnDone on_done_;
  SavedVm saved_;
  Fd folder_;
  Fd state_;
  std::optional<Bundle> index_;
  bool is_quiet_ = false;
};

}  // namespace sandglass
