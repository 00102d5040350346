#include "supervisor/serve/network_server.hpp"

#include <algorithm>
#include <thread>

#include "supervisor/e2b/routes.hpp"
#include "supervisor/host/journal.hpp"
#include "supervisor/preview/proxy.hpp"
#include "supervisor/web/routes.hpp"

namespace sandglass {
namespace {

constexpr const char* loopback = "127.0.0.1";

std::vector<Route> all_routes(Home& home, Sandboxes& sandboxes, const std::function<void()>& shut_down, Gate& gate) {
  auto routes = api_routes(home, sandboxes, shut_down, &gate);
  std::ranges::move(e2b::routes(home, sandboxes, gate), std::back_inserter(routes));
  std::ranges::move(page_routes(home.entrance), std::back_inserter(routes));
  return routes;
}

}  // namespace

NetworkServer::NetworkServer(Home& home, Sandboxes& sandboxes, const std::function<void()>& shut_down)
    : gate_(home), server_(all_routes(home, sandboxes, shut_down, gate_), preview_proxy(home, sandboxes)) {}

void NetworkServer::serve(Fd listener, const HostPort& place) {
  const std::scoped_lock lock(mutex_);
  if (place.host == loopback) local_place_ = place;
  std::thread([this, socket = std::move(listener)] { server_.serve(socket); }).detach();
  journal("listening on http://" + place.text());
}

HostPort NetworkServer::local_place() {
  const std::scoped_lock lock(mutex_);
  if (!local_place_) {
    HostPort place{loopback};
    Fd listener = listen_tcp(place);
    serve(std::move(listener), place);
  }
  return *local_place_;
}

}  // namespace sandglass
