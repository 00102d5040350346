#include "common/net/relay.hpp"

#include <netinet/tcp.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <utility>

#include "common/net/sockets.hpp"

namespace sandglass {

void Relay::attach(Fd socket) {
  socket_ = std::move(socket);
  set_option(socket_, IPPROTO_TCP, TCP_NODELAY, 1);
  watch_.emplace(loop_, socket_.get());
  read_from_socket();
  write_to_socket();
}

void Relay::abort() {
  if (!is_open()) return;
  close();
  on_close();
}

void Relay::on_close() {
  if (socket_ && !done_) reset_on_close(socket_);
  watch_.reset();
  socket_.reset();
}

void Relay::on_frame(const Frame& frame) {
  if (frame.type == FrameType::data && !stream_ended_) {
    take(frame.payload);
  } else if (frame.type == FrameType::end && !std::exchange(stream_ended_, true)) {
    write_to_socket();
  } else if (frame.type == FrameType::result && stream_ended_ && !std::exchange(peer_done_, true)) {
    finish_if_done();
  } else {
    violation("a connection's frames are out of order");
  }
}

// Most data goes straight to the socket, with no copy.
void Relay::take(std::string_view bytes) {
  received_ += bytes.size();
  if (socket_ && queue_.empty() && !broken_ && cleared() >= received_) {
    const auto count = ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    bytes.remove_prefix(static_cast<std::size_t>(std::max<std::ptrdiff_t>(count, 0)));
    wrote(count);
  }
  if (!bytes.empty()) queue_.append(bytes);
  write_to_socket();
}

// A peer that has stopped listening may have answered first, so the reset waits until the socket has been read.
void Relay::wrote(std::ptrdiff_t count) {
  broken_ = count < 0 && errno != EAGAIN;
  if (count <= 0) return;
  written_ += static_cast<std::uint64_t>(count);
  consumed(static_cast<std::size_t>(count));
  if (written_ < widen_at_) return;
  widen_at_ *= 2;
  widen();
}

void Relay::write_to_socket() {
  if (!socket_) return;
  const auto sendable = [this] { return broken_ ? 0 : std::max(std::min(cleared(), received_), written_) - written_; };
  if (sendable() > 0) {
    const auto count = ::send(socket_.get(), queue_.view().data(), sendable(), MSG_NOSIGNAL);
    queue_.consume(static_cast<std::size_t>(std::max<std::ptrdiff_t>(count, 0)));
    wrote(count);
  }
  if (sendable() > 0) {
    watch_->when_writable([this] { write_to_socket(); });
  } else if (stream_ended_ && !broken_ && !std::exchange(shut_down_, true)) {
    ::shutdown(socket_.get(), SHUT_WR);
  }
  finish_if_done();
}

void Relay::read_from_socket() {
  static std::array<char, max_data_payload> buffer;
  const auto room = socket_ && !socket_ended_ ? this->room() : 0;
  if (room == 0) return;
  const auto count = ::recv(socket_.get(), buffer.data(), room, 0);
  if (count > 0) {
    read_ += static_cast<std::uint64_t>(count);
    send_data(FrameType::data, {buffer.data(), static_cast<std::size_t>(count)});
  }
  if (count > 0 || (count < 0 && errno == EAGAIN)) {
    watch_->when_readable([this] { read_from_socket(); });
    return;
  }
  socket_ended_ = true;
  broken_ = broken_ || count < 0;
  if (!broken_) send(FrameType::end);
  finish_if_done();
}

void Relay::finish_if_done() {
  if (socket_ended_ && shut_down_ && !broken_ && !std::exchange(done_, true)) send(FrameType::result);
  if ((done_ && peer_done_) || (socket_ended_ && broken_)) abort();
}

}  // namespace sandglass
