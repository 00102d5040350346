#include "supervisor/http/http_exchange.hpp"

#include <fmt/core.h>
#include <httplib.h>

#include "common/base/text.hpp"
#include "supervisor/http/http_target.hpp"

namespace sandglass {
namespace {

constexpr Patience between_requests{.total = 10min};
constexpr Patience for_head{.total = 10s};
constexpr Patience for_whole_body{.total = 60s, .pause = 10s};
constexpr Patience for_streamed_body{.pause = 5min};
constexpr Patience for_lingering{.total = 5s};

// cpp-httplib skips lines that it cannot parse, percent-decodes values, and acts on Range and Accept-Encoding.
std::string screen_header(std::string_view line) {
  const auto [name, value] = parse_header_line(line);
  if (const auto known = lower_case(name); known == "range" || known == "accept-encoding") return {};
  auto screened = std::string(name) + ':';
  for (const char byte : value) screened += byte == '%' ? "%25" : std::string_view(&byte, 1);
  return screened + "\r\n";
}

std::string screen_head(std::string_view head) {
  std::string screened;
  for (const auto line : split(head, '\n')) {
    if (line != "\r") screened += screened.empty() ? std::string(content_of_line(line)) + "\r\n" : screen_header(line);
  }
  return screened + "\r\n";
}

std::string all_values_of(const httplib::Request& request, const char* name) {
  std::vector<std::string> values;
  for (auto [each, end] = request.headers.equal_range(name); each != end; ++each) values.push_back(each->second);
  return join(values, ", ");
}

void expect_plain_body(const httplib::Request& request) {
  const auto coding = lower_case(request.get_header_value("Content-Encoding"));
  if (!coding.empty() && coding != "identity") {
    throw Error(Code::unsupported_media_type, "a compressed body is not accepted; send it without Content-Encoding");
  }
  if (lower_case(request.get_header_value("Content-Type")).starts_with("multipart/")) {
    throw Error(Code::unsupported_media_type, "a multipart body is not accepted; send the bytes themselves");
  }
}

class ServerExchange final : public Exchange {
 public:
  ServerExchange(HttpConnection& connection, std::span<const Route> routes)
      : connection_(connection), routes_(routes) {}

  void handle(httplib::Request request) {
    request_ = std::move(request);
    try {
      target_ = RequestTarget::parse(request_.target);
      body_length_ =
          body_length_of(all_values_of(request_, "Content-Length"), all_values_of(request_, "Transfer-Encoding"));
      body_finished_ = body_length_ == 0;
      const auto& route = find_route();
      if (!route.decodes_body) expect_plain_body(request_);
      route.handler(*this);
      if (!has_reply()) throw Error(Code::internal, "the route gave no reply");
    } catch (const std::exception& exception) {
      fail(exception);
    }
  }

  void fail(const std::exception& exception) {
    const auto failure = Failure::of(exception);
    reply(http_status(code_named(failure.code)), "application/json", encode(failure, Encoding::json));
  }

  // Replaces all that cpp-httplib meant to send.
  void fill_in(httplib::Response& response) {
    if (!has_reply()) {
      fail(Error(Code::invalid_argument, "the request is not valid HTTP/1.1, or has a line longer than 8 KB"));
    }
    // The page shares this origin, so a browser must run nothing that a route has not vouched for.
    set_header("X-Content-Type-Options", "nosniff");
    if (!response_.has_header("Content-Security-Policy"))
      set_header("Content-Security-Policy", "sandbox; default-src 'none'");
    if (!keeps_alive()) set_header("Connection", "close");
    if (produce_) set_header("Transfer-Encoding", "chunked");
    if (produce_ && takes_trailers()) set_header("Trailer", complete_trailer);
    if (!produce_ && response_.status != 204) set_header("Content-Length", std::to_string(response_.body.size()));
    response = std::move(response_);
  }

  void send_streamed_reply() const {
    if (!produce_ || request_.method == "HEAD") return;
    produce_([&](std::string_view piece) { connection_.send_chunk(piece); });
    connection_.send_last_chunk(takes_trailers());
  }

  // What is left of an unread body must never be taken for the next request.
  bool keeps_alive() const {
    return body_finished_ && request_.version == "HTTP/1.1" && lower_case(header("Connection")) != "close";
  }

  std::string parameter(std::string_view name) const override { return parameters_.at(std::string(name)); }

  std::optional<std::string> query(const std::string& name) const override {
    const auto found = target_.query.find(name);
    return found == target_.query.end() ? std::nullopt : std::optional(found->second);
  }

  std::vector<std::string> query_names() const override {
    std::vector<std::string> names;
    names.reserve(target_.query.size());
    for (const auto& pair : target_.query) names.push_back(pair.first);
    return names;
  }

  std::string header(const std::string& name) const override { return request_.get_header_value(name); }

  std::vector<std::string> header_names() const override {
    std::vector<std::string> names;
    names.reserve(request_.headers.size());
    for (const auto& pair : request_.headers) names.push_back(pair.first);
    return names;
  }

  std::string body(ByteSize limit) override {
    expect_within(limit, body_length_.value_or(0));
    std::string content;
    read_body(for_whole_body, [&](std::string_view piece) {
      expect_within(limit, content.size() + piece.size());
      content += piece;
    });
    return content;
  }

  void stream_body(const ByteSink& sink) override { read_body(for_streamed_body, sink); }

  void set_header(const std::string& name, const std::string& value) override {
    response_.headers.erase(name);
    if (!value.empty()) response_.set_header(name, value);
  }

  void reply(int status, const std::string& content_type, std::string content) override {
    set_header("Content-Type", content_type);
    response_.status = status;
    response_.body = std::move(content);
    produce_ = nullptr;
  }

  void reply_stream(const std::string& content_type, std::function<void(const ByteSink&)> produce) override {
    if (request_.version != "HTTP/1.1") throw Error(Code::invalid_argument, "a streamed reply needs HTTP/1.1");
    reply(200, content_type, {});
    produce_ = std::move(produce);
  }

  int socket() const override { return connection_.socket(); }

 private:
  bool takes_trailers() const { return header("TE") == "trailers"; }
  bool has_reply() const { return response_.status > 0; }

  const Route& find_route() {
    std::vector<std::string> other_methods;
    for (const auto& route : routes_) {
      auto parameters = target_.match(route.pattern);
      if (!parameters) continue;
      parameters_ = std::move(*parameters);
      if (route.method == request_.method) return route;
      other_methods.push_back(route.method);
    }
    const auto path = in_quotes(request_.path);
    if (other_methods.empty()) throw Error(Code::not_found, fmt::format("there is no route {}", path));
    const auto allowed = join(other_methods, ", ");
    set_header("Allow", allowed);
    throw Error(Code::invalid_argument, fmt::format("{} does not take {}; use {}", path, request_.method, allowed));
  }

  // A client that waits for leave to send gets it only now, so that a refused body is never sent.
  void read_body(Patience patience, const ByteSink& sink) {
    if (std::exchange(body_begun_, true)) throw Error(Code::internal, "the request's body was read twice");
    if (lower_case(header("Expect")) == "100-continue") connection_.send("HTTP/1.1 100 Continue\r\n\r\n");
    connection_.set_patience(patience);
    if (body_length_) {
      connection_.read_body(*body_length_, sink);
    } else {
      connection_.read_chunked_body(sink);
    }
    body_finished_ = true;
  }

  HttpConnection& connection_;
  std::span<const Route> routes_;
  httplib::Request request_;
  RequestTarget target_;
  StringMap parameters_;
  std::optional<std::uint64_t> body_length_;
  bool body_begun_ = false;
  bool body_finished_ = false;
  httplib::Response response_;
  std::function<void(const ByteSink&)> produce_;
};

// cpp-httplib, from memory to memory. It never sees the socket, so none of its own limits and timeouts matter.
class Codec : httplib::Server {
 public:
  explicit Codec(ServerExchange& exchange) : exchange_(exchange) {
    set_pre_routing_handler([](const auto&, auto&) { return HandlerResponse::Handled; });
    set_post_routing_handler([this](const auto&, httplib::Response& response) { exchange_.fill_in(response); });
  }

  // Parses `head`, has the exchange handle it if it is valid, and sends the reply in one write.
  void answer(const std::string& head, const HttpConnection& connection) {
    httplib::detail::BufferStream stream;
    stream.write(head.data(), head.size());
    process(stream, [this](httplib::Request& request) {
      httplib::Request bare;
      bare.method = request.method;
      exchange_.handle(std::exchange(request, std::move(bare)));
    });
    connection.send(std::string_view(stream.get_buffer()).substr(head.size()));
  }

 private:
  // Version 0.18 added the addresses.
  void process(auto& stream, const std::function<void(httplib::Request&)>& on_request) {
    bool closed = false;
    if constexpr (requires { this->process_request(stream, false, closed, on_request); }) {
      this->process_request(stream, false, closed, on_request);
    } else {
      this->process_request(stream, "", 0, "", 0, false, closed, on_request);
    }
  }

  ServerExchange& exchange_;
};

// A head that cpp-httplib refuses, which makes it send the failure that the exchange already holds.
constexpr const char* no_head = "\r\n";

// Returns whether the connection can carry another.
bool answer_request(HttpConnection& connection, std::span<const Route> routes, const Diversion& diversion) {
  ServerExchange exchange(connection, routes);
  connection.set_patience(between_requests);
  connection.await_input();
  connection.set_patience(for_head);
  std::string head = no_head;
  std::string_view as_sent;
  try {
    as_sent = connection.read_head();
    head = screen_head(as_sent);
  } catch (const Error& error) {
    exchange.fail(error);
  }
  if (diversion && head != no_head && diversion(as_sent, connection)) return false;
  Codec(exchange).answer(head, connection);
  exchange.send_streamed_reply();
  return exchange.keeps_alive();
}

}  // namespace

void answer_requests(HttpConnection& connection, std::span<const Route> routes, const Diversion& diversion) {
  while (answer_request(connection, routes, diversion)) {
  }
  connection.set_patience(for_lingering);
  connection.linger();
}

void turn_away(HttpConnection& connection, const Error& reason) {
  ServerExchange exchange(connection, {});
  exchange.fail(reason);
  Codec(exchange).answer(no_head, connection);
}

}  // namespace sandglass
