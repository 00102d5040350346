#include "agent/net/inbound.hpp"

#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <future>

#include "common/net/sockets.hpp"

namespace sandglass {
namespace {

template <typename Endpoint>
Fd connected(int family, const Endpoint& endpoint) {
  Fd socket = make_socket(family, SOCK_STREAM);
  return ::connect(socket.get(), reinterpret_cast<const sockaddr*>(&endpoint), sizeof endpoint) == 0 ? std::move(socket)
                                                                                                     : Fd();
}

// A server that was told to listen on "localhost" may have picked either address.
Fd connect_to_loopback(std::uint16_t port) {
  Fd socket = connected(AF_INET, ipv4_endpoint(INADDR_LOOPBACK, port));
  if (!socket) socket = connected(AF_INET6, sockaddr_in6{AF_INET6, htons(port), 0, in6addr_loopback});
  if (!socket) throw_errno("connect to the guest's port", std::to_string(port), ECONNREFUSED);
  set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
  return socket;
}

}  // namespace

void connect_to_port(const ToolRequest& request) {
  // Static, so that a failure to read ends the process without waiting for the other direction.
  static const Fd socket = connect_to_loopback(request.port);
  std::packaged_task<void()> send([] {
    read_into(STDIN_FILENO, sink_to(socket.get()));
    ::shutdown(socket.get(), SHUT_WR);
  });
  auto sent = send.get_future();
  std::thread(std::move(send)).detach();
  read_into(socket.get(), sink_to(STDOUT_FILENO));
  ::close(STDOUT_FILENO);
  sent.get();
}

}  // namespace sandglass
