#include "supervisor/keeper/commission.hpp"

#include "common/base/files.hpp"
#include "supervisor/host/unix_socket.hpp"

namespace sandglass {
namespace {

// The first descriptor is a file with the orders. The message has a byte for each of these: 1 if it is there too.
constexpr std::array enclosures{&Commission::directory, &Commission::listener, &Commission::source, &Commission::cache};

}  // namespace

void send_commission(const Fd& socket, const Commission& commission) {
  const Fd orders = make_memory_file(encode(commission.orders));
  std::vector descriptors{orders.get()};
  std::string present;
  for (const auto member : enclosures) {
    present += commission.*member ? '1' : '0';
    if (commission.*member) descriptors.push_back((commission.*member).get());
  }
  send_with_descriptors(socket.get(), present, descriptors);
}

Commission receive_commission(int socket) {
  std::array<char, enclosures.size()> present{};
  auto descriptors = receive_with_descriptors(socket, present);
  if (descriptors.empty()) throw Error(Code::unavailable, "the supervisor gave no orders");
  std::string encoded;
  read_into(descriptors[0].get(), [&](std::string_view piece) { encoded += piece; });
  Commission commission{decode<Orders>(encoded)};
  if (commission.orders.version != keeper_protocol_version)
    throw Error(Code::internal, "the supervisor is of another version; restart it");
  for (std::size_t each = 0, next = 1; each < enclosures.size(); ++each) {
    if (present[each] == '1') commission.*enclosures[each] = std::move(descriptors.at(next++));
  }
  return commission;
}

}  // namespace sandglass
