// IP addresses and ranges. An IPv4 address is held in its IPv6-mapped form, so the two spellings are one value.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace sandglass {

struct Address {
  std::array<std::uint8_t, 16> bytes{};

  static std::optional<Address> parse(std::string_view text);
  static Address of_ipv4(std::uint32_t number);

  bool is_ipv4() const;
  std::uint32_t ipv4() const;
  std::string text() const;
  auto operator<=>(const Address&) const = default;
};

struct AddressRange {
  Address first;
  unsigned prefix = 128;

  // A CIDR with no bits set past its prefix, or a single address.
  static std::optional<AddressRange> parse(std::string_view text);

  bool contains(const Address& address) const;
};

// The IPv4 address that a NAT64 or 6to4 address leads to. Any other address is itself.
Address unwrapped(const Address& address);

// What kind of address this is, unwrapped, if it is not a public one: "private", for instance.
std::optional<std::string_view> special_kind(const Address& given);

}  // namespace sandglass
