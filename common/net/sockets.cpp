#include "common/net/sockets.hpp"

#include <sys/socket.h>

#include "common/base/error.hpp"

namespace sandglass {

Fd make_socket(int family, int type, int protocol) {
  return Fd(check(::socket(family, type | SOCK_CLOEXEC, protocol), "make a socket"));
}

void set_option(const Fd& socket, int level, int name, int value) {
  ::setsockopt(socket.get(), level, name, &value, sizeof value);
}

sockaddr_in ipv4_endpoint(std::uint32_t address, std::uint16_t port) {
  return {AF_INET, htons(port), {htonl(address)}};
}

Fd bound_socket(int type, std::uint32_t address, std::uint16_t port) {
  Fd socket = make_socket(AF_INET, type);
  const bool listens = (type & ~SOCK_NONBLOCK) == SOCK_STREAM;
  if (listens) set_option(socket, SOL_SOCKET, SO_REUSEADDR, 1);
  const auto endpoint = ipv4_endpoint(address, port);
  check(::bind(socket.get(), reinterpret_cast<const sockaddr*>(&endpoint), sizeof endpoint), "listen on port",
        std::to_string(port));
  if (listens) check(::listen(socket.get(), SOMAXCONN), "listen on port", std::to_string(port));
  return socket;
}

void reset_on_close(const Fd& socket) {
  const linger at_once{.l_onoff = 1, .l_linger = 0};
  ::setsockopt(socket.get(), SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
}

}  // namespace sandglass
