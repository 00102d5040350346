#include "supervisor/net/inspector.hpp"

#include <algorithm>
#include <utility>

#include "common/base/text.hpp"
#include "supervisor/net/host_pattern.hpp"
#include "supervisor/net/tls_hello.hpp"

namespace sandglass {
namespace {

// What is not cleared is not credited, so this must be well within a connection's window.
constexpr std::size_t longest_head = 32UL << 10U;
constexpr char tls_handshake = 22;

bool is_token(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char letter) { return letter > ' ' && letter < 127; });
}

bool starts_like_a_method(std::string_view text) { return !text.empty() && text[0] >= 'A' && text[0] <= 'Z'; }

}  // namespace

void Inspector::feed(std::string_view bytes) {
  while (!bytes.empty() && state_ != State::failed) {
    bytes.remove_prefix(take(bytes));
    expect(seen_ - cleared_ <= longest_head);
  }
}

void Inspector::expect(bool holds) {
  if (!holds) state_ = State::failed;
}

// Returns how many bytes it has dealt with.
std::size_t Inspector::take(std::string_view bytes) {
  if (state_ == State::start) state_ = bytes[0] == tls_handshake ? State::tls_hello : State::head;
  if (state_ == State::tls || state_ == State::body || state_ == State::chunk) {
    const auto count = state_ == State::tls ? bytes.size() : std::min(left_, bytes.size());
    cleared_ = seen_ += count;
    if (state_ == State::tls) return count;
    left_ -= count;
    if (left_ == 0) state_ = state_ == State::body ? State::head : State::chunk_end;
    return count;
  }
  const auto line_end = state_ == State::tls_hello ? std::string_view::npos : bytes.find('\n');
  const auto piece = bytes.substr(0, std::min({line_end, bytes.size(), longest_head}) + 1);
  pending_ += piece;
  seen_ += piece.size();
  if (state_ == State::tls_hello) {
    on_tls_bytes();
  } else if (pending_.ends_with('\n')) {
    on_line(std::exchange(pending_, {}));
  } else {
    expect(in_request_ || state_ != State::head || starts_like_a_method(pending_));
  }
  return piece.size();
}

void Inspector::on_tls_bytes() {
  const auto hello = TlsHello::parse(pending_);
  if (hello.state == TlsHello::State::incomplete) return;
  state_ = State::tls;
  pending_ = std::string();
  name(hello.server_name);
  if (!has_failed()) cleared_ = seen_;
}

void Inspector::on_line(std::string_view line) {
  expect(line.size() >= 2 && line.find_first_of(std::string_view("\r\0", 2)) == line.size() - 2 &&
         line.ends_with("\r\n"));
  if (has_failed()) return;
  line.remove_suffix(2);
  if (state_ == State::head && !std::exchange(in_request_, true)) {
    on_request_line(line);
  } else if (state_ == State::head) {
    line.empty() ? on_head_end() : on_header(line);
  } else if (state_ == State::chunk_size) {
    on_chunk_size(line);
  } else {
    state_ = state_ == State::chunk_end ? State::chunk_size : State::head;
    expect(line.empty());
  }
  if (!in_request_ && !has_failed()) cleared_ = seen_;
}

// A target that names a host itself, as for a proxy, would outrank the Host header.
void Inspector::on_request_line(std::string_view line) {
  const auto words = split(line, ' ');
  expect(starts_like_a_method(line) && std::ranges::count(line, ' ') == 2);
  may_be_chunked_ = line.ends_with("HTTP/1.1");
  expect(words.size() == 3 && std::ranges::all_of(words, is_token) && words[0] != "CONNECT" &&
         (words[1].starts_with('/') || words[1] == "*") && (words[2] == "HTTP/1.1" || words[2] == "HTTP/1.0"));
}

void Inspector::on_header(std::string_view line) {
  const auto colon = line.find(':');
  const auto key = lower_case(line.substr(0, colon));
  const auto value = trim(line.substr(colon + 1));
  expect(colon != std::string_view::npos && is_token(key));
  if (key == "host") {
    expect(!std::exchange(has_host_, true));
    const auto port = value.find(':');
    expect(port == std::string_view::npos || parse_integer<std::uint16_t>(value.substr(port + 1)));
    name(value.substr(0, port));
  } else if (key == "content-length") {
    const auto length = parse_integer<std::uint64_t>(value);
    expect(length && !std::exchange(has_length_, true));
    left_ = length.value_or(0);
  } else if (key == "transfer-encoding") {
    expect(may_be_chunked_ && lower_case(value) == "chunked" && !std::exchange(chunked_, true));
  }
}

void Inspector::on_head_end() {
  const bool is_clear = has_host_ && !(chunked_ && has_length_);
  if (left_ > 0) state_ = State::body;
  if (chunked_) state_ = State::chunk_size;
  in_request_ = has_host_ = has_length_ = chunked_ = false;
  expect(is_clear);
}

void Inspector::on_chunk_size(std::string_view line) {
  const auto digits = line.substr(0, line.find(';'));
  const auto parsed = std::from_chars(digits.begin(), digits.end(), left_, 16);
  state_ = left_ == 0 ? State::trailer : State::chunk;
  expect(parsed.ec == std::errc() && parsed.ptr == digits.end());
}

void Inspector::name(std::string_view host) {
  expect(domain_name(host).has_value());
  if (host.ends_with('.')) host.remove_suffix(1);
  if (!has_failed()) on_name_(std::string(host));
}

}  // namespace sandglass
