// The keeper's side of a guest's network: it answers lookups, judges and makes connections, and keeps the record.
#pragma once

#include <set>

#include "common/wire/link.hpp"
#include "supervisor/keeper/redactor.hpp"
#include "supervisor/net/address_book.hpp"
#include "supervisor/net/egress_log.hpp"
#include "supervisor/net/resolver.hpp"
#include "supervisor/net/rules.hpp"

namespace sandglass {

class Egress {
 public:
  Egress(Loop& loop, const NetworkConfig& config, NetworkPolicy policy, int directory, const Redactor& redactor);

  // Our end of a stream that the agent opens.
  std::shared_ptr<Stream> accept(std::string_view request);

  // These close the connections that are no longer allowed.
  void set_policy(NetworkPolicy policy);
  void set_step_policy(std::optional<NetworkPolicy> policy);
  // From now on, any connection but to a model host leaves keeper_file::reached_outside.
  void end_setup();

  std::uint64_t denial_count() const { return denial_count_; }
  // A line about those that came after the count was `mark`, if any did.
  std::optional<std::string> denials_since(std::uint64_t mark) const;

 private:
  friend class Lookup;
  friend class Upstream;

  struct Denial {
    std::uint64_t number;
    EgressEntry entry;
    std::uint64_t last_count;
  };

  const EgressRules& rules();
  void review_connections();
  std::string shown(const std::string& name) const;
  void deny(const Target& target, const std::string& rule);
  void note_contact(const std::string& name);
  void keep_log_fresh();

  Loop& loop_;
  const NetworkConfig& config_;
  NetworkPolicy policy_;
  std::optional<NetworkPolicy> step_policy_;
  int directory_;
  const Redactor& redactor_;
  std::optional<EgressRules> rules_;
  Instant rules_made_at_;
  Resolver resolver_;
  AddressBook book_;
  EgressLog connections_log_;
  EgressLog denials_log_;
  std::set<class Upstream*> connections_;
  std::deque<Denial> recent_denials_;
  std::uint64_t denial_count_ = 0;
  Timer log_timer_;
  bool setup_over_ = false;
  bool reached_outside_ = false;
};

}  // namespace sandglass
