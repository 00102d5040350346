// One end of an HTTP connection: bounded, buffered reading and the framing of bodies, for server and client alike.
// cpp-httplib reads and writes only heads. It would move bodies 4 KB at a time, and take a broken one for complete.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "common/base/clock.hpp"
#include "common/base/error.hpp"
#include "supervisor/http/http.hpp"

namespace sandglass {

// Could not connect, or the connection broke before a message was complete.
class ConnectionLost : public Error {
 public:
  explicit ConnectionLost(const std::string& message) : Error(Code::unavailable, message) {}
};

// How long reading may take, in all and without a byte arriving. Left out, for ever.
struct Patience {
  std::optional<Duration> total;
  std::optional<Duration> pause;
};

// These take a line of a head with its carriage return, and refuse one that another reader might take differently.
std::string_view content_of_line(std::string_view line);
std::pair<std::string_view, std::string_view> parse_header_line(std::string_view line);
// From the values of Content-Length and Transfer-Encoding. Nothing for a chunked body. Ambiguous framing is refused.
std::optional<std::uint64_t> body_length_of(std::string_view length, std::string_view coding);
void expect_within(ByteSize limit, std::uint64_t body_size);

// Throws ConnectionLost if the peer has gone, and another Error if it is too slow or breaks the protocol.
// Ends a streamed reply for a client that takes trailers. Some proxies end a reply in good order when their own
// connection breaks, and this tells the two apart.
constexpr const char* complete_trailer = "Sandglass-Complete";

class HttpConnection {
 public:
  explicit HttpConnection(int socket);

  int socket() const { return socket_; }
  // Applies from now on, to reading only: a peer that does not read blocks the sender.
  void set_patience(Patience patience);

  // Whether a byte, or the end of the input, can be read without waiting.
  bool has_input() const;
  void await_input();
  // A start line, its headers and the empty line after them. Valid until the next read.
  std::string_view read_head();
  void read_body(std::uint64_t length, const ByteSink& sink);
  // Returns whether it had a trailer.
  bool read_chunked_body(const ByteSink& sink);

  void send(std::string_view bytes) const;
  // An empty piece sends nothing, since an empty chunk would end the body.
  void send_chunk(std::string_view piece) const;
  void send_last_chunk(bool with_trailer) const;
  // Ends our output, then discards input until it ends or patience does. Closing a socket with unread input would
  // reset it, and a peer that is still sending might never see our reply.
  void linger();

 private:
  using Buffer = std::array<char, 256UL * 1024>;

  std::string_view read_lines_through(std::string_view ending, ByteSize limit, std::string_view what);
  std::string_view read_chunk_line();
  std::string_view take(std::size_t count);
  void fill();
  int time_left() const;

  int socket_;
  std::unique_ptr<Buffer> buffer_;
  std::string_view unread_;
  std::optional<Instant> deadline_;
  std::optional<Duration> longest_pause_;
};

}  // namespace sandglass
