// Relays the guest's outgoing TCP connections to the keeper.
#pragma once

#include "agent/confine/accounts.hpp"
#include "agent/net/syn_queue.hpp"
#include "common/wire/link.hpp"

namespace sandglass {

class Outbound {
 public:
  Outbound(Loop& loop, Link& link, Accounts& accounts);

 private:
  class Attempt;

  void on_syn(const Syn& syn);
  std::string name_of_user(std::optional<uid_t> uid);
  std::uint32_t next_ticket();
  void accept();

  Loop& loop_;
  Link& link_;
  Accounts& accounts_;
  SynQueue queue_;
  Fd listener_;
  Watch watch_;
  // Connections that have not reached the listener yet. Address translation can change a source port, so the listener
  // knows one by its ticket: the mark that its first packet was given.
  std::map<Flow, Attempt*> by_flow_;
  std::map<std::uint32_t, Attempt*> by_ticket_;
  std::uint32_t last_ticket_ = 0;
};

}  // namespace sandglass
