#include "supervisor/host/tcp_socket.hpp"

#include <fmt/core.h>
#include <netdb.h>
#include <netinet/tcp.h>

#include <array>
#include <memory>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "supervisor/net/address.hpp"

namespace sandglass {
namespace {

using Addresses = std::unique_ptr<addrinfo, void (*)(addrinfo*)>;

Addresses resolve(const HostPort& place) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const int failure = ::getaddrinfo(place.host.c_str(), std::to_string(place.port).c_str(), &hints, &found);
  if (failure != 0)
    throw Error(Code::unavailable, fmt::format("cannot find {}: {}", in_quotes(place.host), ::gai_strerror(failure)));
  return {found, ::freeaddrinfo};
}

HostPort numeric(const sockaddr* address, socklen_t size) {
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  ::getnameinfo(address, size, host.data(), host.size(), port.data(), port.size(), NI_NUMERICHOST | NI_NUMERICSERV);
  return {host.data(), parse_integer<std::uint16_t>(port.data()).value_or(0)};
}

Fd socket_for(const addrinfo& address) { return Fd(::socket(address.ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0)); }

void set_option(const Fd& socket, int level, int option, int value = 1) {
  ::setsockopt(socket.get(), level, option, &value, sizeof value);
}

// A peer that vanishes without a word must not hold a wait, or an attached run, for ever. Accepted sockets inherit
// this.
void notice_silent_peer(const Fd& socket) {
  set_option(socket, SOL_SOCKET, SO_KEEPALIVE);
  set_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, 30);
  set_option(socket, IPPROTO_TCP, TCP_KEEPINTVL, 10);
  set_option(socket, IPPROTO_TCP, TCP_KEEPCNT, 3);
}

}  // namespace

std::optional<HostPort> HostPort::parse(std::string_view text, std::optional<std::uint16_t> usual) {
  const auto colon = text.ends_with(']') ? std::string_view::npos : text.rfind(':');
  const auto port = colon == std::string_view::npos ? usual : parse_integer<std::uint16_t>(text.substr(colon + 1));
  auto host = text.substr(0, colon);
  const bool is_bracketed = host.starts_with('[') && host.ends_with(']');
  if (is_bracketed) host = host.substr(1, host.size() - 2);
  if (!port || host.empty() || host.find_first_of(is_bracketed ? "/@?# \r\n" : ":/@?# \r\n") != std::string_view::npos)
    return std::nullopt;
  return HostPort{std::string(host), *port};
}

bool HostPort::is_loopback() const {
  const auto addresses = resolve(*this);
  for (const auto* each = addresses.get(); each != nullptr; each = each->ai_next) {
    const auto address = Address::parse(numeric(each->ai_addr, each->ai_addrlen).host);
    if (!address || special_kind(*address) != "loopback") return false;
  }
  return true;
}

std::string HostPort::text() const {
  return fmt::format("{}:{}", host.find(':') == std::string::npos ? host : "[" + host + "]", port);
}

Fd listen_tcp(HostPort& place) {
  const auto address = resolve(place);
  Fd listener = socket_for(*address);
  check(listener.get(), "listen on", place.text());
  set_option(listener, SOL_SOCKET, SO_REUSEADDR);
  notice_silent_peer(listener);
  check(::bind(listener.get(), address->ai_addr, address->ai_addrlen), "listen on", place.text());
  check(::listen(listener.get(), SOMAXCONN), "listen on", place.text());
  ::getsockname(listener.get(), address->ai_addr, &address->ai_addrlen);
  place = numeric(address->ai_addr, address->ai_addrlen);
  return listener;
}

Fd connect_tcp(const HostPort& place) {
  const auto addresses = resolve(place);
  int failure = 0;
  for (const auto* each = addresses.get(); each != nullptr; each = each->ai_next) {
    Fd socket = socket_for(*each);
    set_option(socket, IPPROTO_TCP, TCP_NODELAY);
    set_option(socket, IPPROTO_TCP, TCP_SYNCNT, 3);
    notice_silent_peer(socket);
    if (::connect(socket.get(), each->ai_addr, each->ai_addrlen) == 0) return socket;
    failure = errno;
  }
  throw_errno("connect to", place.text(), failure);
}

}  // namespace sandglass
