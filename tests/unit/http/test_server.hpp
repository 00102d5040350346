// A real server on a socket of its own, with routes that show what they were given.
#pragma once

#include <filesystem>
#include <thread>

#include "common/base/error.hpp"
#include "common/base/files.hpp"
#include "supervisor/host/unix_socket.hpp"
#include "supervisor/http/http.hpp"

namespace sandglass {

class TestServer {
 public:
  explicit TestServer(std::vector<Route> routes = {}) : server_(with_common_routes(std::move(routes))) {}
  ~TestServer() { stop(); }

  Fd connect() const { return connect_unix(folder_.path(), "socket"); }
  std::size_t connections() const { return server_.connections(); }
  void stop() {
    server_.stop();
    if (thread_.joinable()) thread_.join();
  }

 private:
  static std::vector<Route> with_common_routes(std::vector<Route> routes) {
    const auto add = [&](const char* method, const char* pattern, std::string (*answer)(Exchange&)) {
      routes.push_back({method, pattern, [=](Exchange& call) { call.reply(200, "text/plain", answer(call)); }});
    };
    add("POST", "/echo", [](Exchange& call) { return call.body(1_KiB); });
    add("GET", "/say/{word}", [](Exchange& call) { return call.parameter("word"); });
    add("GET", "/query", [](Exchange& call) { return call.query(call.query_names().at(0)).value(); });
    add("GET", "/header", [](Exchange& call) { return call.header("x-value"); });
    add("POST", "/refuse", [](Exchange&) -> std::string { throw Error(Code::forbidden, "no", "/a", EACCES); });
    return routes;
  }

  TemporaryDirectory folder_{std::filesystem::temp_directory_path() / "sandglass-http-"};
  Fd listener_ = listen_unix(folder_.path(), "socket");
  HttpServer server_;
  std::thread thread_{[this] { server_.serve(listener_); }};
};

}  // namespace sandglass
