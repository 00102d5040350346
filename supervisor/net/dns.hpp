// Just enough DNS to answer a guest's resolver. No byte of a query goes further than this.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace sandglass {

// NOLINTNEXTLINE(performance-enum-size): it holds any type that a packet can name.
enum class DnsType : std::uint16_t { ipv4 = 1, ipv6 = 28 };
enum class DnsStatus : std::uint8_t { found = 0, failure = 2, no_such_name = 3 };

struct DnsQuery {
  std::uint16_t id = 0;
  std::string name;  // As it was spelt. It may not be a valid domain name.
  DnsType type{};
  std::string question;

  static std::optional<DnsQuery> parse(std::string_view packet);
  // It always fits 512 bytes, so a client never needs TCP.
  std::string response(DnsStatus status, std::span<const std::uint32_t> addresses = {}) const;
};

}  // namespace sandglass
