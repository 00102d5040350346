// Who may come in: authentication, rates, and the access that a route needs.
#pragma once

#include "supervisor/api/routes.hpp"
#include "supervisor/policy/rates.hpp"
#include "supervisor/service/keys.hpp"

namespace sandglass {

// For the network, where every request needs a key. Any thread may call.
class Gate {
 public:
  explicit Gate(Home& home) : home_(home) {}

  // Throws to refuse. Gives nothing if it has refused with a reply of its own.
  std::optional<Principal> admit(Exchange& exchange, const Endpoint& endpoint);
  // For a route that has found the credential elsewhere, and words its own refusals. Throws to refuse.
  Principal admit(Exchange& exchange, const Bearer& bearer, Bucket bucket);

 private:
  Bearer authenticate(Exchange& exchange);
  void count(Exchange& exchange, const Key& key, Bucket bucket, const Rates& rates);

  Home& home_;
  std::mutex mutex_;
  RateCounter counter_;
};

}  // namespace sandglass
