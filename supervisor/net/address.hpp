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

// What kind of address this is if it is not a public one, such as "private". An IPv6 address that stands for an IPv4
// address is judged as that.
std::optional<std::string_view> special_kind(const Address& address);

}  // namespace sandglass
