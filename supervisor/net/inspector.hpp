// Finds which server a client asks for: the name in its TLS hello, or the Host of each of its HTTP requests. It is
// strict, because bytes that it and the server would read differently could ask for another host unseen.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace sandglass {

class Inspector {
 public:
  // `on_name` is told each name before the bytes that carry it count as cleared.
  explicit Inspector(std::function<void(const std::string&)> on_name) : on_name_(std::move(on_name)) {}

  void feed(std::string_view bytes);
  // How many bytes, from the first, go to a server that has been named.
  std::uint64_t cleared() const { return cleared_; }
  // The bytes are neither TLS with a server name nor plain HTTP. No more will be cleared.
  bool has_failed() const { return state_ == State::failed; }

 private:
  enum class State : std::uint8_t { start, tls_hello, tls, head, body, chunk_size, chunk, chunk_end, trailer, failed };

  std::size_t take(std::string_view bytes);
  void on_tls_bytes();
  void on_line(std::string_view line);
  void on_request_line(std::string_view line);
  void on_header(std::string_view line);
  void on_head_end();
  void on_chunk_size(std::string_view line);
  void name(std::string_view host);
  void expect(bool holds);

  std::function<void(const std::string&)> on_name_;
  State state_ = State::start;
  std::string pending_;
  std::uint64_t seen_ = 0;
  std::uint64_t cleared_ = 0;
  std::uint64_t left_ = 0;  // Of a body or a chunk.
  bool in_request_ = false;
  bool has_host_ = false;
  bool has_length_ = false;
  bool may_be_chunked_ = false;  // An HTTP/1.0 server would take the chunks for the next request.
  bool chunked_ = false;
};

}  // namespace sandglass
