// An HTTP server with every limit enforced, as routes see it. cpp-httplib stays behind this header.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/fd.hpp"
#include "common/base/units.hpp"

namespace sandglass {

// One request and its reply. A handler calls `reply` or `reply_stream` once, or throws Error.
class Exchange {
 public:
  Exchange() = default;
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;
  virtual ~Exchange() = default;

  // The path segment that the route's pattern calls {name}.
  virtual std::string parameter(std::string_view name) const = 0;
  virtual std::optional<std::string> query(const std::string& name) const = 0;
  virtual std::vector<std::string> query_names() const = 0;
  // Empty if absent.
  virtual std::string header(const std::string& name) const = 0;
  virtual std::vector<std::string> header_names() const = 0;

  // The body can be read once, whole or piece by piece. One that is cut short or too large throws.
  virtual std::string body(ByteSize limit) = 0;
  virtual void stream_body(const ByteSink& sink) = 0;

  virtual void set_header(const std::string& name, const std::string& value) = 0;
  virtual void reply(int status, const std::string& content_type, std::string content) = 0;
  // Status 200, chunked. `produce` runs after the handler has returned, on the same thread; each piece is sent at once.
  // If it throws, the connection is dropped without the last chunk, so that the client sees a broken reply.
  virtual void reply_stream(const std::string& content_type, std::function<void(const ByteSink&)> produce) = 0;

  // The client's socket, for noticing with POLLRDHUP that it has gone. Valid until the reply is complete.
  virtual int socket() const = 0;
};

struct Route {
  std::string method;
  std::string pattern;  // Such as "/v1/sandboxes/{id}/logs".
  std::function<void(Exchange&)> handler;
  bool decodes_body = false;  // Any other route is refused a compressed or multipart body.
};

class HttpConnection;
// Sees the head of each request before the routes do. If it returns true it has answered, and the connection is closed.
using Diversion = std::function<bool(std::string_view head, HttpConnection&)>;

class HttpServer {
 public:
  explicit HttpServer(std::vector<Route> routes, Diversion diversion = nullptr);
  ~HttpServer();

  // Serves each connection to the listening socket on a thread of its own, until `stop`. Then it shuts the connections
  // down and returns without waiting for handlers; the destructor waits for them.
  void serve(const Fd& listener);
  void stop();
  std::size_t connections() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace sandglass
