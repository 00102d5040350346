#include "supervisor/client/http_client.hpp"

#include <fmt/core.h>
#include <httplib.h>

#include "common/base/text.hpp"
#include "supervisor/http/http_target.hpp"

namespace sandglass {
namespace {

constexpr ByteSize failure_limit = 1_MiB;

// Carries a request out and the head of its reply back. A server may refuse before it has read the whole request, so a
// failure to send only ends the sending: the reply, or the lack of one, tells what happened.
class RequestStream final : public httplib::Stream {
 public:
  explicit RequestStream(HttpConnection& connection) : connection_(connection) {}

  bool cut_short() const { return cut_short_; }

  void send_body(const std::function<void(const ByteSink&)>& produce) {
    flush();
    try {
      produce([this](std::string_view piece) {
        cut_short_ = cut_short_ || connection_.has_input();
        try_to_send(&HttpConnection::send_chunk, piece);
        if (cut_short_) throw ConnectionLost("the supervisor has stopped reading the request");
      });
    } catch (...) {
      if (!cut_short_) throw;
    }
  }

  ssize_t write(const char* bytes, std::size_t size) override {
    unsent_.append(bytes, size);
    return static_cast<ssize_t>(size);
  }

  ssize_t read(char* bytes, std::size_t size) override {
    flush();
    if (head_.empty()) head_ = connection_.read_head();
    const auto count = head_.copy(bytes, size);
    head_.remove_prefix(count);
    return static_cast<ssize_t>(count);
  }

  bool is_readable() const override { return true; }
  bool is_writable() const override { return true; }
  void get_remote_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  socket_t socket() const override { return connection_.socket(); }

 private:
  void flush() {
    if (!unsent_.empty()) try_to_send(&HttpConnection::send, std::exchange(unsent_, {}));
  }

  void try_to_send(void (HttpConnection::*send)(std::string_view) const, std::string_view bytes) {
    try {
      if (!cut_short_) (connection_.*send)(bytes);
    } catch (const ConnectionLost&) {
      cut_short_ = true;
    }
  }

  HttpConnection& connection_;
  std::string unsent_;
  std::string_view head_;
  bool cut_short_ = false;
};

httplib::Request translate(const Request& request, const StringMap& headers, RequestStream& stream) {
  httplib::Request translated;
  translated.method = request.method;
  translated.path = encode_target(request.path, request.query);
  for (const auto& [name, value] : request.headers) translated.set_header(name, value);
  for (const auto& [name, value] : headers) translated.set_header(name, value);
  translated.set_header("TE", "trailers");
  if (!request.produce_body) {
    translated.body = request.body;
    return translated;
  }
  translated.set_header("Transfer-Encoding", "chunked");
  translated.is_chunked_content_provider_ = true;
  translated.content_provider_ = [&](std::size_t, std::size_t, httplib::DataSink& sink) {
    stream.send_body(request.produce_body);
    sink.done();
    return true;
  };
  return translated;
}

class Codec : httplib::ClientImpl {
 public:
  Codec() : ClientImpl("localhost") { set_url_encode(false); }

  // Sends the request and returns the head of the reply, leaving its body unread.
  httplib::Response ask(const Request& request, const StringMap& headers, RequestStream& stream) {
    auto translated = translate(request, headers, stream);
    translated.response_handler = [](const httplib::Response&) { return false; };
    httplib::Response head;
    auto outcome = httplib::Error::Success;
    if (!process_request(stream, translated, head, false, outcome) && outcome != httplib::Error::Canceled) {
      throw Error(Code::protocol_violation, "the supervisor's reply is not HTTP");
    }
    return head;
  }
};

void read_reply_body(HttpConnection& connection, const httplib::Response& head, const ByteSink& sink) {
  if (head.status == 204) return;
  if (lower_case(head.get_header_value("Transfer-Encoding")) == "chunked") {
    if (!connection.read_chunked_body(sink) && head.has_header("Trailer"))
      throw ConnectionLost("the proxy lost its connection to the supervisor");
    return;
  }
  const auto length = parse_integer<std::uint64_t>(head.get_header_value("Content-Length"));
  if (!length) throw Error(Code::protocol_violation, fmt::format("a reply of status {} has no length", head.status));
  connection.read_body(*length, sink);
}

Error read_failure(HttpConnection& connection, const httplib::Response& head) {
  std::string body;
  read_reply_body(connection, head,
                  [&](std::string_view piece) { body += piece.substr(0, failure_limit.bytes - body.size()); });
  try {
    auto failure = decode<Failure>(body, Encoding::json);
    if (head.has_header("Retry-After")) failure.subject = head.get_header_value("Retry-After");
    return failure.to_error();
  } catch (const Error&) {
    if (head.status >= 502 && head.status <= 504) {
      throw ConnectionLost(fmt::format("the proxy cannot reach the supervisor (status {})", head.status));
    }
    return {Code::protocol_violation,
            fmt::format("the server replied with status {}: {}", head.status, in_quotes(body))};
  }
}

}  // namespace

std::string HttpClient::call(const Request& request) {
  std::string body;
  call(request, [&](std::string_view piece) { body += piece; });
  return body;
}

void HttpClient::call(const Request& request, const ByteSink& receive) {
  ensure_connected();
  // Closed on the way out, unless the exchange runs to its end.
  Fd socket = std::move(socket_);
  RequestStream stream(*connection_);
  const auto head = Codec().ask(request, headers_, stream);
  const auto failure = head.status >= 400 ? std::optional(read_failure(*connection_, head)) : std::nullopt;
  if (!failure && request.method != "HEAD") read_reply_body(*connection_, head, receive);
  if (!stream.cut_short() && head.get_header_value("Connection") != "close") socket_ = std::move(socket);
  if (failure) throw Error(*failure);
}

// Input between calls can only mean that the server has closed the connection.
void HttpClient::ensure_connected() {
  if (socket_ && !connection_->has_input()) return;
  socket_.reset();
  socket_ = connect_();
  if (!socket_) throw ConnectionLost("cannot connect to the supervisor");
  connection_.emplace(socket_.get());
}

}  // namespace sandglass
