#include <doctest/doctest.h>
#include <sys/socket.h>

#include <future>
#include <numeric>

#include "common/base/text.hpp"
#include "supervisor/client/http_client.hpp"
#include "tests/unit/http/test_server.hpp"

namespace sandglass {
namespace {

HttpClient client_of(const TestServer& server) {
  return HttpClient([&] { return server.connect(); });
}

// A client whose server says `reply`, whatever it is asked, and then nothing more.
HttpClient client_told(const std::string& reply, Fd& server_end) {
  return HttpClient([reply, &server_end] {
    auto sockets = make_socket_pair();
    server_end = std::move(sockets.second);
    write_all(server_end.get(), reply);
    ::shutdown(server_end.get(), SHUT_WR);
    return std::move(sockets.first);
  });
}

std::string failure_of(HttpClient& client, const Request& request) {
  try {
    return client.call(request);
  } catch (const Error& error) {
    return encode(Failure::of(error), Encoding::json);
  }
}

TEST_CASE("http client: any bytes in a path, a query or a body arrive exactly") {
  const TestServer server;
  auto client = client_of(server);
  std::string bytes(256, '\0');
  std::iota(bytes.begin(), bytes.end(), '\0');
  CHECK(client.call({"GET", "/query", {{bytes, bytes + "%41"}}}) == bytes + "%41");
  CHECK(client.call({"GET", "/say/a b+%41?#\xff"}) == "a b+%41?#\xff");
  CHECK(client.call({"GET", "/header", {}, {{"X-Value", "v"}}}) == "v");
  CHECK(client.call({.method = "POST", .path = "/echo", .body = bytes}) == bytes);
}

TEST_CASE("http client: one connection serves until the server closes it") {
  std::optional<TestServer> server(
      std::in_place, std::vector<Route>{{"DELETE", "/it", [](Exchange& call) { call.reply(204, "", ""); }}});
  int connections = 0;
  HttpClient client([&] {
    ++connections;
    return server ? server->connect() : Fd();
  });
  CHECK(client.call({"DELETE", "/it"}).empty());
  CHECK_THROWS_WITH(client.call({"POST", "/refuse"}), "no");
  CHECK(client.call({"GET", "/say/a"}) == "a");
  CHECK(connections == 1);
  server.emplace();
  CHECK(client.call({"GET", "/say/b"}) == "b");
  CHECK(connections == 2);
  server.reset();
  CHECK_THROWS_AS(client.call({"GET", "/say/c"}), ConnectionLost);
}

TEST_CASE("http client: a refusal is thrown as the server's Error, even while the body is being sent") {
  const TestServer server;
  auto client = client_of(server);
  Request request{"POST", "/refuse"};
  SUBCASE("a large body") { request.body.assign(8 << 20, 'x'); }
  SUBCASE("an endless body") {
    request.produce_body = [](const ByteSink& sink) {
      for (;;) sink("more");
    };
  }
  CHECK(trim(failure_of(client, request)) == R"({"code":"FORBIDDEN","message":"no","subject":"/a","errno":"EACCES"})");
  CHECK(client.call({"GET", "/say/a"}) == "a");
}

TEST_CASE("http client: large bodies stream both ways") {
  const TestServer server({{"PUT", "/mirror", [](Exchange& call) {
                              std::string body;
                              call.stream_body([&](std::string_view piece) { body += piece; });
                              call.reply_stream("text/plain", [body](const ByteSink& sink) { sink(body); });
                            }}});
  const auto piece = random_bytes(700001);
  const auto produce = [&](const ByteSink& sink) {
    for (const auto& part : {piece, std::string(), piece}) sink(part);
  };
  const bool intact =
      client_of(server).call({.method = "PUT", .path = "/mirror", .produce_body = produce}) == piece + piece;
  CHECK(intact);
}

TEST_CASE("http client: a piece is received before the next is made, and the receiver may abort") {
  std::promise<void> received;
  const TestServer server({{"GET", "/slow", [&](Exchange& call) {
                              call.reply_stream("text/plain", [&](const ByteSink& sink) {
                                sink("first");
                                received.get_future().get();
                                sink("second");
                              });
                            }}});
  auto client = client_of(server);
  const auto abort = [](std::string_view piece) { throw std::runtime_error(std::string(piece)); };
  CHECK_THROWS_WITH(client.call({"GET", "/slow"}, abort), "first");
  received.set_value();
  CHECK(client.call({"GET", "/say/a"}) == "a");
}

TEST_CASE("http client: a failed producer leaves the body unfinished") {
  std::promise<void> handled;
  const TestServer server({{"PUT", "/file", [&](Exchange& call) {
                              CHECK_THROWS_AS(call.body(1_KiB), ConnectionLost);
                              handled.set_value();
                            }}});
  auto client = client_of(server);
  const auto produce = [](const ByteSink& sink) {
    sink("half");
    throw std::runtime_error("unreadable");
  };
  CHECK_THROWS_WITH(client.call({.method = "PUT", .path = "/file", .produce_body = produce}), "unreadable");
  handled.get_future().get();
}

TEST_CASE("http client: a reply that is cut short is a lost connection") {
  Fd server_end;
  for (const auto* reply : {"", "HTTP/1.1 200 OK\r\n", "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\na",
                            "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n"}) {
    CHECK_THROWS_AS(client_told(reply, server_end).call({"GET", "/"}), ConnectionLost);
  }
}

TEST_CASE("http client: a reply from some other server is described") {
  Fd server_end;
  CHECK_THROWS_WITH(client_told("SSH-2.0\r\n\r\n", server_end).call({"GET", "/"}),
                    "the supervisor's reply is not HTTP");
  CHECK_THROWS_WITH(client_told("HTTP/1.1 500 Bad\r\nContent-Length: 4\r\n\r\noops", server_end).call({"GET", "/"}),
                    "the server replied with status 500: \"oops\"");
}

}  // namespace
}  // namespace sandglass
