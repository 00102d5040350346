// The CLI's way to the supervisor: one HTTP connection, kept alive between calls, with no timeouts.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "common/wire/schema.hpp"
#include "supervisor/http/http_connection.hpp"

namespace sandglass {

// The path and the query are given as they are meant; any bytes in them are encoded for the trip.
struct Request {
  std::string method;
  std::string path;
  StringMap query;
  StringMap headers;
  std::string body;
  // If set, it gives the body, which is sent chunked. Its sink throws once the server has stopped listening.
  std::function<void(const ByteSink&)> produce_body;
};

// A call throws the Error in a reply of status 400 or more, or ConnectionLost. An exception from a callback abandons
// the request, in a way that the server sees, and propagates. No request is ever sent twice. One call at a time.
// A reply's Retry-After becomes the subject of its Error.
class HttpClient {
 public:
  // `connect` gives a connected socket, or an empty Fd if there is no server. It is called whenever one is needed.
  // `headers` go with every request.
  explicit HttpClient(std::function<Fd()> connect, StringMap headers = {})
      : connect_(std::move(connect)), headers_(std::move(headers)) {}

  std::string call(const Request& request);
  // `receive` gets the pieces of the reply's body as they arrive.
  void call(const Request& request, const ByteSink& receive);

 private:
  void ensure_connected();

  std::function<Fd()> connect_;
  StringMap headers_;
  Fd socket_;
  std::optional<HttpConnection> connection_;
};

}  // namespace sandglass
