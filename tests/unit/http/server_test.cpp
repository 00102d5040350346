#include <doctest/doctest.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <future>

#include "common/wire/schema.hpp"
#include "supervisor/http/http_connection.hpp"
#include "tests/unit/http/test_server.hpp"

namespace sandglass {
namespace {

std::string read_bytes(const Fd& socket, std::size_t most = 1 << 20) {
  std::string bytes(most, '\0');
  bytes.resize(read_fully(socket.get(), bytes));
  return bytes;
}

// All that the server says to a client that sends `request` and nothing more.
std::string ask(const TestServer& server, const std::string& request) {
  const Fd socket = server.connect();
  HttpConnection(socket.get()).send(request);
  ::shutdown(socket.get(), SHUT_WR);
  return read_bytes(socket);
}

std::string body_of(const std::string& reply) { return reply.substr(reply.find("\r\n\r\n") + 4); }

// Fails unless `reply` is one reply alone.
std::string http_refusal(const std::string& reply) {
  return reply.substr(9, 4) + decode<Failure>(body_of(reply), Encoding::json).code;
}

std::string get(const std::string& target, const std::string& headers = "") {
  return "GET " + target + " HTTP/1.1\r\n" + headers + "\r\n";
}

std::string post(const std::string& headers, const std::string& body) {
  return "POST /echo HTTP/1.1\r\n" + headers + "\r\n" + body;
}

std::string post_chunks(const std::string& chunks) { return post("Transfer-Encoding: chunked\r\n", chunks); }

Route streaming(const std::function<void(const ByteSink&)>& produce) {
  return {"GET", "/stream", [=](Exchange& call) { call.reply_stream("text/plain", produce); }};
}

TEST_CASE("http server: paths, queries and headers arrive as they were meant") {
  const TestServer server;
  CHECK(body_of(ask(server, get("/say/a%2Fb+c"))) == "a/b+c");
  CHECK(body_of(ask(server, get("/query?v=a+b%2B=%ff%0A"))) == "a b+=\xff\n");
  CHECK(body_of(ask(server, get("/header", "X-Value: 100%41\r\n"))) == "100%41");
}

TEST_CASE("http server: a body is raw bytes, however it is framed and labelled") {
  const TestServer server;
  const std::string form = "Content-Type: application/x-www-form-urlencoded\r\nContent-Length: 7\r\n";
  CHECK(body_of(ask(server, post(form, "a=%41&b"))) == "a=%41&b");
  CHECK(body_of(ask(server, post_chunks("2;x=y\r\nab\r\nA\r\n0123456789\r\n0\r\nT: 1\r\n\r\n"))) == "ab0123456789");
  CHECK(body_of(ask(server, post("Content-Length: 1024\r\n", std::string(1024, 'x')))).size() == 1024);
  CHECK(ask(server, post("", "") + get("/say/next")).ends_with("next"));
}

TEST_CASE("http server: every refusal is one JSON failure") {
  const TestServer server({{"GET", "/mute", [](Exchange&) {}}});
  const std::string long_text(40000, 'x');
  const std::map<std::string, std::vector<std::string>> requests{
      {"404 NOT_FOUND", {get("/nowhere"), get("/say"), get("/" + std::string(8000, 'x'))}},
      {"400 INVALID_ARGUMENT",
       {get("/echo"), "nonsense\r\n\r\n", "\r\n\r\n", "GET /say/a HTTP/1.1\n\n", get("/say/%4"), get("/query?a=1&a=2"),
        get("/say/" + std::string(9000, 'x')), get("/say/a", "No colon\r\n"), post("Content-Length : 1\r\n", "x"),
        post("Content-Length: -1\r\n", ""), post("Content-Length: %31\r\n", "x"),
        post("Content-Length: 1\r\nContent-Length: 2\r\n", "xx"), post("Transfer-Encoding: gzip, chunked\r\n", ""),
        post("Content-Length: 5\r\nTransfer-Encoding: chunked\r\n", "0\r\n\r\n"), post_chunks("z\r\n"),
        post_chunks("1\r\nabc\r\n0\r\n\r\n"), post_chunks("10000000000000000\r\n")}},
      {"413 PAYLOAD_TOO_LARGE",
       {get("/say/a", "X: " + long_text + "\r\n"), long_text, post("Content-Length: 1025\r\n", ""),
        post_chunks("401\r\n" + long_text), post_chunks("1;" + long_text)}},
      {"415 UNSUPPORTED_MEDIA_TYPE",
       {post("Content-Encoding: gzip\r\n", ""), post("Content-Type: multipart/form-data; boundary=x\r\n", "")}},
      {"500 INTERNAL", {get("/mute"), get("/query")}},
      {"503 UNAVAILABLE", {post("Content-Length: 5\r\n", "abc"), post_chunks("3\r\nabc\r\n")}},
  };
  for (const auto& row : requests) {
    for (const auto& request : row.second) {
      CAPTURE(request.substr(0, 100));
      CHECK(http_refusal(ask(server, request)) == row.first);
    }
  }
}

TEST_CASE("http server: an unread body is not taken for a request, and its sender still gets the error") {
  const auto body = get("/say/smuggled") + std::string(4 << 20, '\n');
  const auto head = "POST /refuse HTTP/1.1\r\nContent-Length: " + std::to_string(body.size()) + "\r\n\r\n";
  CHECK(http_refusal(ask(TestServer(), head + body)) == "403 FORBIDDEN");
}

TEST_CASE("http server: a client that expects 100 is asked only for a body that is wanted") {
  const TestServer server;
  CHECK(http_refusal(ask(server, post("Expect: 100-continue\r\nContent-Length: 2000\r\n", ""))) ==
        "413 PAYLOAD_TOO_LARGE");
  const Fd socket = server.connect();
  write_all(socket.get(), post("Expect: 100-continue\r\nContent-Length: 2\r\nConnection: close\r\n", ""));
  CHECK(read_bytes(socket, 25) == "HTTP/1.1 100 Continue\r\n\r\n");
  write_all(socket.get(), "hi");
  CHECK(body_of(read_bytes(socket)) == "hi");
}

TEST_CASE("http server: Range and Accept-Encoding are ignored") {
  const TestServer server;
  const auto plain = ask(server, get("/say/hello"));
  for (const auto* header : {"Range: bytes=1-2\r\n", "range: nonsense\r\n", "Accept-Encoding: gzip, br\r\n"}) {
    CHECK(ask(server, get("/say/hello", header)) == plain);
  }
}

TEST_CASE("http server: a connection serves any number of requests, beside 500 idle ones") {
  const TestServer server;
  std::vector<Fd> idle(500);
  for (auto& socket : idle) socket = server.connect();
  const auto reply = ask(server, get("/say/a"));
  std::string requests;
  std::string replies;
  for (int count = 0; count < 100; ++count) {
    requests += get("/say/a");
    replies += reply;
  }
  CHECK(ask(server, requests) == replies);
  CHECK(server.connections() >= idle.size());
}

TEST_CASE("http server: a connection over the cap is turned away") {
  const TestServer server;
  // Clients wait on high descriptors, so that the server alone uses those below the lowered limit.
  const auto connect_high = [&] { return Fd(::fcntl(server.connect().get(), F_DUPFD_CLOEXEC, 500)); };
  std::vector<Fd> idle(75);
  for (auto& socket : idle) socket = connect_high();
  while (server.connections() < idle.size()) std::this_thread::yield();
  rlimit usual{};
  ::getrlimit(RLIMIT_NOFILE, &usual);
  const rlimit lowered{100, usual.rlim_max};
  ::setrlimit(RLIMIT_NOFILE, &lowered);
  const auto reply = read_bytes(server.connect());
  ::setrlimit(RLIMIT_NOFILE, &usual);
  CHECK(http_refusal(reply) == "503 UNAVAILABLE");
}

TEST_CASE("http server: a streamed reply skips empty pieces, and lacks its last chunk if it fails") {
  const TestServer whole({streaming([](const ByteSink& sink) {
    for (const auto* piece : {"a", "", "bc"}) sink(piece);
  })});
  CHECK(body_of(ask(whole, get("/stream"))) == "1\r\na\r\n2\r\nbc\r\n0\r\n\r\n");
  const TestServer broken({streaming([](const ByteSink& sink) {
    sink("a");
    throw std::runtime_error("failed");
  })});
  CHECK(body_of(ask(broken, get("/stream"))) == "1\r\na\r\n");
}

TEST_CASE("http server: stop frees a producer whose client does not read") {
  std::promise<void> freed;
  TestServer server({streaming([&](const ByteSink& sink) {
    CHECK_THROWS_AS(sink(std::string(16 << 20, 'x')), ConnectionLost);
    freed.set_value();
  })});
  const Fd socket = server.connect();
  write_all(socket.get(), get("/stream"));
  CHECK(read_bytes(socket, 12) == "HTTP/1.1 200");
  server.stop();
  freed.get_future().get();
}

TEST_CASE("http connection: reading gives up when patience runs out") {
  const auto sockets = make_socket_pair();
  HttpConnection connection(sockets.first.get());
  write_all(sockets.second.get(), "GET / HT");
  SUBCASE("in all") { connection.set_patience({.total = 1ms, .pause = 1h}); }
  SUBCASE("in a pause") { connection.set_patience({.total = 1h, .pause = 1ms}); }
  CHECK_THROWS_WITH(connection.read_head(), "the request took too long to arrive");
}

}  // namespace
}  // namespace sandglass
