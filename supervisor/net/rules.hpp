// What a sandbox may reach: pure decisions. Each gives the rule that refuses, or nothing.
#pragma once

#include "supervisor/net/host_pattern.hpp"
#include "supervisor/spec/network.hpp"

namespace sandglass {

using Refusal = std::optional<std::string>;

struct Target {
  std::string user;
  std::string name;  // Empty if the guest gave only an address.
  Address address;
  std::uint16_t port = 0;
};

class EgressRules {
 public:
  // A step's policy only narrows the sandbox's. `own_addresses` are the host's.
  EgressRules(const NetworkConfig& config, const NetworkPolicy& sandbox, const std::optional<NetworkPolicy>& step,
              std::vector<Address> own_addresses);

  // Whether a name may even be looked up.
  Refusal refuse_lookup(const std::string& name) const;
  // Whether the guest may be told of an address that a name has.
  Refusal refuse_answer(const std::string& name, const Address& address) const;
  Refusal refuse(const Target& target) const;
  // Whether it is allowed only by its name, so that what the client asks the server for must be checked too.
  bool rests_on_name(const Target& target) const;
  bool is_model_host(const std::string& name) const;

 private:
  struct Layer {
    const char* owner;
    Reach reach;
    std::vector<HostPattern> allow;
  };

  Refusal refuse_by_policy(const std::string& name, const std::optional<Address>& address) const;
  bool is_internal(const std::string& name, const Address& address, std::optional<std::uint16_t> port) const;
  Refusal refuse_address(const Address& address) const;

  std::vector<Layer> layers_;
  std::vector<HostPattern> internal_;
  std::vector<HostPattern> model_hosts_;
  std::vector<Address> own_addresses_;
};

}  // namespace sandglass
