// Small things that every TCP socket here needs.
#pragma once

#include <netinet/in.h>

#include "common/base/fd.hpp"

namespace sandglass {

Fd make_socket(int family, int type, int protocol = 0);
void set_option(const Fd& socket, int level, int name, int value);
sockaddr_in ipv4_endpoint(std::uint32_t address, std::uint16_t port);
// A TCP socket also listens.
Fd bound_socket(int type, std::uint32_t address, std::uint16_t port);
// Makes closing the socket reset the connection, so that its peer cannot take it for a proper end.
void reset_on_close(const Fd& socket);

}  // namespace sandglass
