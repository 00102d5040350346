// TCP sockets, by a host's name or address and a port.
#pragma once

#include <optional>
#include <string>

#include "common/base/fd.hpp"

namespace sandglass {

struct HostPort {
  std::string host;
  std::uint16_t port = 0;

  // "HOST:PORT" or "[IPV6]:PORT". The port may be left out if there is a `usual` one.
  static std::optional<HostPort> parse(std::string_view text, std::optional<std::uint16_t> usual = {});
  // Whether every address that the host stands for is.
  bool is_loopback() const;
  std::string text() const;
};

// A port of 0 is replaced with the one that the kernel chose.
Fd listen_tcp(HostPort& place);
Fd connect_tcp(const HostPort& place);

}  // namespace sandglass
