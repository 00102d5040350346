// An entry of an allow-list, or of the operator's internal hosts.
#pragma once

#include "supervisor/net/address.hpp"

namespace sandglass {

// In lower case and with no final dot. Empty if `text` is not a domain name.
std::optional<std::string> domain_name(std::string_view text);

class HostPattern {
 public:
  // "example.com", "*.example.com" (anything beneath it, but not itself), an address or a CIDR; each perhaps with
  // ":PORT", for which an IPv6 address goes in brackets.
  static std::optional<HostPattern> parse(std::string_view text);

  bool matches(const std::string& name) const;
  bool matches(const Address& address) const { return range_ && range_->contains(address); }
  std::optional<std::uint16_t> port() const { return port_; }

 private:
  std::string domain_;  // With a leading dot for a wildcard.
  std::optional<AddressRange> range_;
  std::optional<std::uint16_t> port_;
};

}  // namespace sandglass
