#include "supervisor/net/address.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "common/base/text.hpp"

namespace sandglass {
namespace {

constexpr std::size_t ipv4_start = 12;
constexpr unsigned ipv4_prefix = 96;

constexpr auto special_ranges = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"127.0.0.0/8 ::1", "loopback"},
    {"169.254.0.0/16 fe80::/10", "link-local"},
    // The last is a cloud platform's own service, at an address that looks public.
    {"10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 100.64.0.0/10 fc00::/7 fec0::/10 168.63.129.16", "private"},
    {"224.0.0.0/4 ff00::/8", "multicast"},
    {"0.0.0.0/8 192.0.0.0/24 192.88.99.0/24 198.18.0.0/15 240.0.0.0/4 2001::/32", "reserved"},
});

Address masked_to(Address address, unsigned prefix) {
  for (auto& byte : address.bytes) {
    const auto kept = std::min(prefix, 8U);
    byte &= static_cast<std::uint8_t>(0xff00U >> kept);
    prefix -= kept;
  }
  return address;
}

bool within(std::string_view ranges, const Address& address) {
  return std::ranges::any_of(split(ranges, ' '),
                             [&](auto range) { return AddressRange::parse(range)->contains(address); });
}

Address ipv4_at(const Address& address, std::size_t start) {
  auto inner = Address::of_ipv4(0);
  std::memcpy(&inner.bytes[ipv4_start], &address.bytes.at(start), 4);
  return inner;
}

}  // namespace

std::optional<Address> Address::parse(std::string_view text) {
  const std::string terminated(text);
  if (text.find('\0') != std::string_view::npos) return std::nullopt;
  auto address = of_ipv4(0);
  if (::inet_pton(AF_INET, terminated.c_str(), &address.bytes[ipv4_start]) == 1) return address;
  if (::inet_pton(AF_INET6, terminated.c_str(), address.bytes.data()) == 1) return address;
  return std::nullopt;
}

Address Address::of_ipv4(std::uint32_t number) {
  Address address{{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff}};
  number = htonl(number);
  std::memcpy(&address.bytes[ipv4_start], &number, sizeof number);
  return address;
}

bool Address::is_ipv4() const { return masked_to(*this, ipv4_prefix) == of_ipv4(0); }

std::uint32_t Address::ipv4() const {
  std::uint32_t number = 0;
  std::memcpy(&number, &bytes[ipv4_start], sizeof number);
  return ntohl(number);
}

std::string Address::text() const {
  std::array<char, INET6_ADDRSTRLEN> buffer{};
  return ::inet_ntop(is_ipv4() ? AF_INET : AF_INET6, &bytes.at(is_ipv4() ? ipv4_start : 0), buffer.data(),
                     buffer.size());
}

std::optional<AddressRange> AddressRange::parse(std::string_view text) {
  const auto slash = text.find('/');
  const auto first = Address::parse(text.substr(0, slash));
  if (!first) return std::nullopt;
  if (slash == std::string_view::npos) return AddressRange{*first};
  const auto bits = parse_integer<std::uint8_t>(text.substr(slash + 1));
  const unsigned prefix = bits.value_or(255) + (text.find(':') == std::string_view::npos ? ipv4_prefix : 0);
  if (prefix > 128 || masked_to(*first, prefix) != *first) return std::nullopt;
  return AddressRange{*first, prefix};
}

bool AddressRange::contains(const Address& address) const {
  return address.is_ipv4() == first.is_ipv4() && masked_to(address, prefix) == first;
}

Address unwrapped(const Address& address) {
  if (within("64:ff9b::/96", address)) return ipv4_at(address, ipv4_start);
  return within("2002::/16", address) ? ipv4_at(address, 2) : address;
}

std::optional<std::string_view> special_kind(const Address& given) {
  const auto address = unwrapped(given);
  for (const auto& [ranges, kind] : special_ranges) {
    if (within(ranges, address)) return kind;
  }
  if (!address.is_ipv4() && !within("2000::/3", address)) return "reserved";
  return std::nullopt;
}

}  // namespace sandglass
