// How a keeper is set to work: by one message on its standard input, which is a socket. It carries descriptors, so a
// spare that has given up its privileges can take a second one, and become a sandbox's keeper.
#pragma once

#include "supervisor/keeper/protocol.hpp"

namespace sandglass {

struct Commission {
  Orders orders;
  Fd directory;
  // A sandbox's may have these.
  Fd listener;
  Fd source;
  Fd cache;
};

// If the keeper has gone this does nothing, and its exit says more.
void send_commission(const Fd& socket, const Commission& commission);
// Waits for one. Throws if the supervisor has gone.
Commission receive_commission(int socket);

}  // namespace sandglass
