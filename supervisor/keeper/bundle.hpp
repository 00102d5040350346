// A sandbox's stored bundle. A hand-in replaces it only once it is complete, so a lost VM keeps the one before.
#pragma once

#include "supervisor/keeper/guest_process.hpp"
#include "supervisor/keeper/hand_in.hpp"

namespace sandglass {

class Bundle {
 public:
  Bundle(Guest& guest, BundleRequest request, int directory, const Redactor& redactor);

  // Fetches only what has changed, unless this is the `last` time: file times miss a write through a mapping.
  // A hand-in that is under way is dropped.
  void collect(const std::vector<std::string>& secrets, bool last, Callback on_done);
  // Drops what is under way. Unless the last hand-in is complete, the summary says `why` not.
  void close(const std::string& why);

  const BundleSummary& summary() const { return summary_; }

 private:
  void on_result(const CommandResult& result, bool last);
  void commit();
  void adopt(const BundleManifest& manifest);
  void remove_unused_content();

  Guest& guest_;
  const Redactor& redactor_;
  Fd directory_;
  BundleRequest request_;
  std::shared_ptr<GuestProcess> process_;
  std::optional<HandIn> hand_in_;
  KnownFiles known_;
  std::set<std::string> in_use_;
  BundleSummary summary_;
  bool is_final_ = false;
};

}  // namespace sandglass
