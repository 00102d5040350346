#include "supervisor/serve/serve.hpp"

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "common/base/files.hpp"
#include "common/base/text.hpp"
#include "supervisor/host/journal.hpp"
#include "supervisor/host/paths.hpp"
#include "supervisor/host/tcp_socket.hpp"
#include "supervisor/host/unix_socket.hpp"
#include "supervisor/http/activation.hpp"
#include "supervisor/serve/monitoring.hpp"
#include "supervisor/serve/network_server.hpp"
#include "supervisor/service/retention.hpp"
#include "supervisor/service/sandboxes.hpp"
#include "supervisor/spec/requests.hpp"
#include "supervisor/vm/cgroup.hpp"

namespace sandglass {
namespace {

// One that has just stopped listening may not have exited yet, which can take long on a busy disk.
Fd become_the_supervisor(const std::string& home) {
  for (const auto start = steady_now(); elapsed_since(start) < 1min; std::this_thread::sleep_for(5ms)) {
    if (Fd lock = try_lock_file(home + "/supervisor.lock")) return lock;
    if (connect_unix(home, api_socket)) break;
  }
  throw Error(Code::conflict, "another supervisor serves " + home + "; `sandglass shutdown` stops it");
}

void raise_descriptor_limit() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

sigset_t block_termination() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGTERM, SIGINT, SIGHUP}) sigaddset(&signals, number);
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

HostPort place_named(const std::string& option, const std::string& text) {
  if (const auto place = HostPort::parse(text)) return *place;
  throw Error(Code::invalid_argument, option + ": " + in_quotes(text) + " is not HOST:PORT, such as 127.0.0.1:7070");
}

HostPort place_to_listen(const ServeOptions& options) {
  auto place = place_named("--listen", *options.listen);
  if (!options.behind_proxy && !place.is_loopback()) {
    throw Error(Code::invalid_argument,
                "plain HTTP beyond loopback would expose keys and secrets; listen on 127.0.0.1 behind a TLS proxy, or "
                "add --behind-proxy if only such a proxy can reach " +
                    place.text());
  }
  return place;
}

}  // namespace

void serve(const ServeOptions& options, Fd& ready) {
  auto place = options.listen ? std::optional(place_to_listen(options)) : std::nullopt;
  auto metrics_place = options.metrics ? std::optional(place_named("--metrics", *options.metrics)) : std::nullopt;
  const auto home = home_directory();
  const auto images = images_directory();
  const bool on_demand = static_cast<bool>(ready);
  const auto signals = block_termination();
  raise_descriptor_limit();
  ::umask(077);
  make_directories(home);
  check(::chdir("/"), "enter", "/");
  const Fd lock = become_the_supervisor(home);
  const Fd service_listener = listener_from_systemd();
  Fd network_listener = place ? listen_tcp(*place) : Fd();
  const Fd metrics_listener = metrics_place ? listen_tcp(*metrics_place) : Fd();
  delegated_cgroup();  // Refuses to start rather than fail every boot.
  Home state(home, images);
  const Fd listener = listen_unix(home, api_socket);
  Sandboxes sandboxes(state);
  start_retention(state);
  state.pool.start_tending(state);

  // Whatever a thread is doing can be cut short, since the next supervisor must cope with a crash anyway.
  const std::function<void()> shut_down = [&] {
    ::unlink((home + "/" + api_socket).c_str());
    ::_exit(0);
  };
  // Separate servers, so that connections from the network cannot crowd the operator out.
  const std::vector monitoring{health_route(state), metrics_route(state, sandboxes)};
  auto own_routes = api_routes(state, sandboxes, shut_down, nullptr);
  own_routes.insert(own_routes.end(), monitoring.begin(), monitoring.end());
  HttpServer server(std::move(own_routes));
  NetworkServer network(state, sandboxes, shut_down);
  state.entrance.local_place = [&] { return network.local_place(); };
  if (place) network.serve(std::move(network_listener), *place);
  if (metrics_place) {
    std::thread([&] { HttpServer(monitoring).serve(metrics_listener); }).detach();
    journal("metrics on http://" + metrics_place->text() + "/metrics");
  }
  std::thread([&] {
    const timespec interval{.tv_nsec = 200'000'000};
    for (auto busy_at = steady_now(); ::sigtimedwait(&signals, nullptr, &interval) < 0;) {
      const bool has_clients = server.connections() + network.connections() > 0 || state.entrance.expects_visitor();
      if (!on_demand || has_clients || sandboxes.at_work() > 0) busy_at = steady_now();
      if (elapsed_since(busy_at) > std::max<Duration>(sandboxes.config()->idle_exit, 1s)) break;
    }
    shut_down();
  }).detach();

  if (!on_demand) journal("serving on " + home + "/" + api_socket);
  ready.reset();
  if (service_listener) std::thread([&] { server.serve(service_listener); }).detach();
  server.serve(listener);
  ::_exit(1);
}

}  // namespace sandglass
