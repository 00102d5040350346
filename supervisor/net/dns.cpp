#include "supervisor/net/dns.hpp"

#include <algorithm>

#include "supervisor/net/byte_cursor.hpp"

namespace sandglass {
namespace {

constexpr std::size_t header_size = 12;
constexpr std::size_t max_answers = 12;
constexpr std::uint32_t internet_class = 1;
constexpr std::uint32_t seconds_to_live = 30;

void put(std::string& packet, std::uint32_t value, unsigned width) {
  while (width-- > 0) packet += static_cast<char>(value >> (8 * width));
}

}  // namespace

std::optional<DnsQuery> DnsQuery::parse(std::string_view packet) {
  constexpr std::uint32_t response_and_opcode = 0xf800;
  ByteCursor cursor(packet);
  DnsQuery query{static_cast<std::uint16_t>(cursor.number(2))};
  if ((cursor.number(2) & response_and_opcode) != 0 || cursor.number(2) != 1) return std::nullopt;
  cursor.take(6);
  for (auto label = cursor.counted(1); !label.empty(); label = cursor.counted(1)) {
    query.name.append(query.name.empty() ? "" : ".").append(label);
    if (label.size() > 63 || query.name.size() > 253) return std::nullopt;
  }
  query.type = static_cast<DnsType>(cursor.number(2));
  if (cursor.number(2) != internet_class) return std::nullopt;
  query.question = packet.substr(header_size, packet.size() - cursor.left() - header_size);
  return query;
}

std::string DnsQuery::response(DnsStatus status, std::span<const std::uint32_t> addresses) const {
  constexpr std::uint32_t recursive_response = 0x8180;
  constexpr std::uint32_t name_in_question = 0xc000 | header_size;
  addresses = addresses.first(std::min(addresses.size(), max_answers));
  std::string packet;
  for (const std::size_t field : {std::size_t{id}, std::size_t{recursive_response | static_cast<std::uint32_t>(status)},
                                  1UL, addresses.size(), 0UL, 0UL}) {
    put(packet, static_cast<std::uint32_t>(field), 2);
  }
  packet += question;
  for (const auto address : addresses) {
    for (const auto field : {name_in_question, static_cast<std::uint32_t>(DnsType::ipv4), internet_class})
      put(packet, field, 2);
    put(packet, seconds_to_live, 4);
    put(packet, sizeof address, 2);
    put(packet, address, 4);
  }
  return packet;
}

}  // namespace sandglass
