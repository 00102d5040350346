#include "supervisor/http/http.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "supervisor/http/http_exchange.hpp"

namespace sandglass {
namespace {

constexpr rlim_t most_connections = 4096;
constexpr Duration accept_retry_delay = 20ms;

// A quarter of the descriptors is left for the work that requests ask for.
std::size_t connection_cap() {
  rlimit descriptors{};
  check(::getrlimit(RLIMIT_NOFILE, &descriptors), "read the limit on descriptors");
  return std::min(most_connections, descriptors.rlim_cur / 4 * 3);
}

// Fails harmlessly on a unix socket.
void send_without_delay(const Fd& socket) {
  const int on = 1;
  ::setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

void turn_away_as_busy(const Fd& socket) {
  try {
    HttpConnection connection(socket.get());
    turn_away(connection, Error(Code::unavailable, "the supervisor has too many connections; try again shortly"));
  } catch (const ConnectionLost&) {
    return;
  }
}

}  // namespace

struct HttpServer::State {
  std::vector<Route> routes;
  Diversion diversion;
  Fd stop_signal{check(::eventfd(0, EFD_CLOEXEC), "make an event descriptor")};
  std::mutex mutex;
  std::condition_variable connection_ended;
  // Closed only under the mutex, so that shutting down never hits a number that has been reused.
  std::map<int, Fd> sockets;

  // False once stopped.
  bool await_client(const Fd& listener) const {
    std::array<pollfd, 2> wanted{{{stop_signal.get(), POLLIN}, {listener.get(), POLLIN}}};
    check(TEMP_FAILURE_RETRY(::poll(wanted.data(), wanted.size(), -1)), "wait for a connection");
    return wanted[0].revents == 0;
  }

  // Takes the socket, unless there is no room or no thread for it.
  bool admit(Fd& socket) {
    const std::scoped_lock lock(mutex);
    const int number = socket.get();
    if (sockets.size() >= connection_cap()) return false;
    try {
      std::thread([this, number] { converse(number); }).detach();
    } catch (const std::system_error&) {
      return false;
    }
    sockets.emplace(number, std::move(socket));
    return true;
  }

  void converse(int socket) {
    try {
      HttpConnection connection(socket);
      answer_requests(connection, routes, diversion);
    } catch (...) {
      // The client has left, or is in the middle of a reply, where only a broken connection can tell of a failure.
      ::shutdown(socket, SHUT_RDWR);
    }
    const std::scoped_lock lock(mutex);
    sockets.erase(socket);
    connection_ended.notify_all();
  }

  void shut_connections_down() {
    const std::scoped_lock lock(mutex);
    for (const auto& entry : sockets) ::shutdown(entry.first, SHUT_RDWR);
  }
};

HttpServer::HttpServer(std::vector<Route> routes, Diversion diversion) : state_(std::make_unique<State>()) {
  state_->routes = std::move(routes);
  state_->diversion = std::move(diversion);
}

HttpServer::~HttpServer() {
  state_->shut_connections_down();
  std::unique_lock lock(state_->mutex);
  state_->connection_ended.wait(lock, [&] { return state_->sockets.empty(); });
}

void HttpServer::serve(const Fd& listener) {
  set_nonblocking(listener.get());
  while (state_->await_client(listener)) {
    Fd socket(::accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (socket) {
      send_without_delay(socket);
      if (!state_->admit(socket)) turn_away_as_busy(socket);
    } else if (errno != EAGAIN) {
      // Short of descriptors or memory, most likely. The client stays in the backlog meanwhile.
      std::this_thread::sleep_for(accept_retry_delay);
    }
  }
  state_->shut_connections_down();
}

void HttpServer::stop() { ::eventfd_write(state_->stop_signal.get(), 1); }

std::size_t HttpServer::connections() const {
  const std::scoped_lock lock(state_->mutex);
  return state_->sockets.size();
}

}  // namespace sandglass
