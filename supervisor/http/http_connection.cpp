#include "supervisor/http/http_connection.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <span>

#include "common/base/text.hpp"

namespace sandglass {
namespace {

constexpr ByteSize head_limit = 32_KiB;
constexpr ByteSize chunk_line_limit = 1_KiB;
constexpr int most_trailers = 32;
constexpr std::string_view line_end = "\r\n";

[[noreturn]] void throw_lost() { throw ConnectionLost("the connection was closed in the middle of a message"); }

[[noreturn]] void throw_too_slow() { throw Error(Code::request_timeout, "the request took too long to arrive"); }

[[noreturn]] void throw_bad_chunk() { throw Error(Code::invalid_argument, "the chunked body is malformed"); }

// False only if the time ran out.
bool poll_one(int socket, short event, int milliseconds) {
  pollfd wanted{.fd = socket, .events = event};
  return TEMP_FAILURE_RETRY(::poll(&wanted, 1, milliseconds)) != 0;
}

iovec part_of(std::string_view bytes) { return {const_cast<char*>(bytes.data()), bytes.size()}; }

std::span<iovec> parts_after(std::span<iovec> parts, std::size_t sent) {
  for (; !parts.empty() && sent >= parts.front().iov_len; parts = parts.subspan(1)) sent -= parts.front().iov_len;
  if (!parts.empty()) parts.front() = {static_cast<char*>(parts.front().iov_base) + sent, parts.front().iov_len - sent};
  return parts;
}

void send_parts(int socket, std::span<iovec> parts) {
  while (!parts.empty()) {
    const msghdr message{.msg_iov = parts.data(), .msg_iovlen = parts.size()};
    const auto sent = TEMP_FAILURE_RETRY(::sendmsg(socket, &message, MSG_NOSIGNAL));
    if (sent >= 0) {
      parts = parts_after(parts, static_cast<std::size_t>(sent));
    } else if (errno == EAGAIN) {
      poll_one(socket, POLLOUT, -1);
    } else {
      throw_lost();
    }
  }
}

std::uint64_t parse_chunk_size(std::string_view line) {
  const auto digits = line.substr(0, line.find(';'));
  std::uint64_t size = 0;
  const auto parsed = std::from_chars(digits.begin(), digits.end(), size, 16);
  if (parsed.ec != std::errc() || parsed.ptr != digits.end()) throw_bad_chunk();
  return size;
}

}  // namespace

std::string_view content_of_line(std::string_view line) {
  if (line.find_first_of(std::string_view("\r\0", 2)) == line.size() - 1) return line.substr(0, line.size() - 1);
  throw Error(Code::invalid_argument, "a line of the request's head is malformed");
}

std::pair<std::string_view, std::string_view> parse_header_line(std::string_view line) {
  const auto colon = line.find(':');
  if (colon == 0 || colon == std::string_view::npos || line.find_first_of(" \t") < colon) {
    throw Error(Code::invalid_argument, "a header of the request is malformed");
  }
  return {line.substr(0, colon), content_of_line(line).substr(colon + 1)};
}

std::optional<std::uint64_t> body_length_of(std::string_view length, std::string_view coding) {
  if (length.empty() && coding.empty()) return 0;
  if (length.empty() && lower_case(coding) == "chunked") return std::nullopt;
  if (const auto number = parse_integer<std::uint64_t>(length); number && coding.empty()) return number;
  throw Error(Code::invalid_argument, "a body needs either one Content-Length or Transfer-Encoding: chunked");
}

void expect_within(ByteSize limit, std::uint64_t body_size) {
  if (body_size <= limit.bytes) return;
  throw Error(Code::payload_too_large,
              fmt::format("the request's body is larger than the limit of {}", to_text(limit)));
}

// The buffer is left uninitialised, so that an idle connection occupies only the pages that it has used.
HttpConnection::HttpConnection(int socket) : socket_(socket), buffer_(std::make_unique_for_overwrite<Buffer>()) {}

void HttpConnection::set_patience(Patience patience) {
  deadline_ = patience.total ? std::optional(steady_now() + *patience.total) : std::nullopt;
  longest_pause_ = patience.pause;
}

bool HttpConnection::has_input() const { return !unread_.empty() || poll_one(socket_, POLLIN, 0); }

void HttpConnection::await_input() {
  if (unread_.empty()) fill();
}

std::string_view HttpConnection::read_head() { return read_lines_through("\r\n\r\n", head_limit, "the headers"); }

void HttpConnection::read_body(std::uint64_t length, const ByteSink& sink) {
  while (length > 0) {
    await_input();
    const auto piece = take(std::min<std::uint64_t>(length, unread_.size()));
    length -= piece.size();
    sink(piece);
  }
}

bool HttpConnection::read_chunked_body(const ByteSink& sink) {
  while (const auto size = parse_chunk_size(read_chunk_line())) {
    read_body(size, sink);
    if (!read_chunk_line().empty()) throw_bad_chunk();
  }
  int trailers = 0;
  while (!read_chunk_line().empty()) {
    if (trailers++ == most_trailers) throw_bad_chunk();
  }
  return trailers > 0;
}

void HttpConnection::send(std::string_view bytes) const {
  std::array parts{part_of(bytes)};
  send_parts(socket_, parts);
}

void HttpConnection::send_chunk(std::string_view piece) const {
  if (piece.empty()) return;
  const auto size_line = fmt::format("{:x}\r\n", piece.size());
  std::array parts{part_of(size_line), part_of(piece), part_of(line_end)};
  send_parts(socket_, parts);
}

void HttpConnection::send_last_chunk(bool with_trailer) const {
  send(with_trailer ? fmt::format("0\r\n{}: 1\r\n\r\n", complete_trailer) : "0\r\n\r\n");
}

void HttpConnection::linger() {
  ::shutdown(socket_, SHUT_WR);
  try {
    read_body(UINT64_MAX, [](std::string_view) {});
  } catch (const Error&) {
    return;
  }
}

// A bare line feed is refused at once: whoever sends one will never send the ending that we wait for.
std::string_view HttpConnection::read_lines_through(std::string_view ending, ByteSize limit, std::string_view what) {
  for (std::size_t searched = 0;;) {
    const auto feed = unread_.find('\n', searched);
    searched = feed == std::string_view::npos ? unread_.size() : feed + 1;
    if (searched > limit.bytes) {
      throw Error(Code::payload_too_large, fmt::format("{} may take up at most {}", what, to_text(limit)));
    }
    if (feed == std::string_view::npos) {
      fill();
    } else if (unread_.substr(0, searched).ends_with(ending)) {
      return take(searched);
    } else if (!unread_.substr(0, searched).ends_with(line_end)) {
      throw Error(Code::invalid_argument, fmt::format("lines in {} must end with CR LF", what));
    }
  }
}

std::string_view HttpConnection::read_chunk_line() {
  const auto line = read_lines_through(line_end, chunk_line_limit, "a chunk's framing");
  return line.substr(0, line.size() - line_end.size());
}

std::string_view HttpConnection::take(std::size_t count) {
  const auto taken = unread_.substr(0, count);
  unread_.remove_prefix(count);
  return taken;
}

void HttpConnection::fill() {
  if (!unread_.empty()) std::memmove(buffer_->data(), unread_.data(), unread_.size());
  unread_ = {buffer_->data(), unread_.size()};
  const auto room = std::span(*buffer_).subspan(unread_.size());
  ssize_t count = 0;
  do {
    if (!poll_one(socket_, POLLIN, time_left())) throw_too_slow();
    count = ::recv(socket_, room.data(), room.size(), MSG_DONTWAIT);
  } while (count < 0 && errno == EAGAIN);
  if (count <= 0) throw_lost();
  unread_ = {buffer_->data(), unread_.size() + static_cast<std::size_t>(count)};
}

// In milliseconds, as poll takes it. Throws once the deadline has passed, even if the peer never pauses.
int HttpConnection::time_left() const {
  auto left = longest_pause_;
  if (deadline_) {
    left = std::min(left.value_or(Duration::max()), std::chrono::ceil<Duration>(*deadline_ - steady_now()));
    if (*left <= 0ms) throw_too_slow();
  }
  return left ? static_cast<int>(left->count()) : -1;
}

}  // namespace sandglass
