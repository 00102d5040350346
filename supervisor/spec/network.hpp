// What a sandbox may connect to.
#pragma once

#include <array>

#include "common/wire/schema.hpp"

namespace sandglass {

enum class Reach : std::uint8_t { internet, none, listed };
inline std::span<const std::string_view> names_of(Reach /*tag*/) {
  static constexpr auto names = std::to_array<std::string_view>({"default", "none", "listed"});
  return names;
}

// Written "default", "none" or {allow: [...]}. An entry is a domain, "*." and a domain, an address or a CIDR.
struct NetworkPolicy {
  Reach reach = Reach::internet;
  std::vector<std::string> allow;

  void read(const Reader& reader);
  void fields(auto& field) {
    field("mode", reach);
    field("allow", allow);
  }
};

// Throws an Error whose subject is `pointer`, or the pointer of an entry beneath it.
void check_network(const NetworkPolicy& policy, const std::string& pointer);

struct NetworkConfig {
  std::vector<std::string> source_address;  // At most one for IPv4 and one for IPv6.
  // Names, addresses and CIDRs that guests may use although they are private, each perhaps with ":PORT".
  std::vector<std::string> internal_hosts;
  std::vector<std::string> ca_certificates;  // The paths of PEM files.
  std::uint32_t max_connections = 4096;
  // A lost run that talked only to these changed nothing outside its VM.
  std::vector<std::string> model_hosts{"api.openai.com", "api.anthropic.com", "generativelanguage.googleapis.com"};

  void fields(auto& field) {
    field("source_address", source_address);
    field("internal_hosts", internal_hosts);
    field("ca_certificates", ca_certificates);
    field("max_connections", max_connections);
    field("model_hosts", model_hosts);
  }
};

void check_network_config(const NetworkConfig& config);
// The certificates alone, without any key that shares their file.
std::string read_ca_certificates(const NetworkConfig& config);

}  // namespace sandglass
