// All that is served on TCP: the native API behind its gate, the E2B routes, the page and previews.
#pragma once

#include "supervisor/api/gate.hpp"
#include "supervisor/service/sandboxes.hpp"

namespace sandglass {

// It lives as long as the process, like its arguments. Any thread may call.
class NetworkServer {
 public:
  NetworkServer(Home& home, Sandboxes& sandboxes, const std::function<void()>& shut_down);

  // Takes a listening socket, and serves it from now on.
  void serve(Fd listener, const HostPort& place);
  // An address of 127.0.0.1 that it serves. If there is none yet, it opens one.
  HostPort local_place();
  std::size_t connections() const { return server_.connections(); }

 private:
  Gate gate_;
  HttpServer server_;
  std::recursive_mutex mutex_;
  std::optional<HostPort> local_place_;
};

}  // namespace sandglass
