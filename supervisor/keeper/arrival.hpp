// Puts a sandbox's source in its workspace, before it is ready: an uploaded archive, or a clone.
#pragma once

#include "supervisor/keeper/chore.hpp"
#include "supervisor/keeper/premises.hpp"
#include "supervisor/keeper/redactor.hpp"
#include "supervisor/net/egress.hpp"

namespace sandglass {

class Arrival {
 public:
  using OnDone = std::function<void(const std::optional<Ending>& failure)>;

  Arrival(Premises& premises, Guest& guest, const Egress& egress, const Redactor& redactor)
      : premises_(premises), guest_(guest), egress_(egress), redactor_(redactor) {}

  // With no source, it calls back at once.
  void start(const OnDone& on_done);
  const std::optional<Checkout>& checkout() const { return checkout_; }

 private:
  void unpack(const OnDone& on_done);
  void clone(const OnDone& on_done);
  Ending clone_failure(const CommandResult& result, const std::string& errors) const;

  Premises& premises_;
  Guest& guest_;
  const Egress& egress_;
  const Redactor& redactor_;
  std::optional<Chore> chore_;
  std::string output_;
  std::optional<Checkout> checkout_;
};

}  // namespace sandglass
