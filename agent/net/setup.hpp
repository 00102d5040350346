// The guest has no network card. Its default route leads to a dummy one, and rules (rules.hpp) do the rest.
#pragma once

#include <string>

namespace sandglass {

// Where `trust_certificates` keeps what it was given.
constexpr const char* operator_certificates = "/usr/local/share/ca-certificates/sandglass.crt";

// Throws if any of it fails, and the guest then does not start.
void set_up_network();
void point_resolver_at_agent();
void trust_certificates(const std::string& pem);

}  // namespace sandglass
