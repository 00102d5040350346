// Joins a TCP socket to a stream, with half-close, resets and back-pressure carried through.
//
// `end` is a half-close. A side that has finished in both directions sends `result`, and closes the stream once it has
// the peer's too. Any earlier `close` is a reset.
#pragma once

#include "common/wire/link.hpp"

namespace sandglass {

class Relay : public Stream {
 public:
  explicit Relay(Loop& loop) : Stream(connection_window), loop_(loop) {}

  // Resets the connection at both ends.
  void abort();

 protected:
  // The socket is connected and non-blocking. Until this call, data from the stream waits.
  void attach(Fd socket);
  bool is_attached() const { return static_cast<bool>(socket_); }
  void write_to_socket();
  std::uint64_t bytes_from_stream() const { return received_; }
  std::uint64_t bytes_to_socket() const { return written_; }
  std::uint64_t bytes_from_socket() const { return read_; }

  void on_frame(const Frame& frame) override;
  void on_room() override { read_from_socket(); }
  // Also called when this side ends the stream, so it is the one place to clean up.
  void on_close() override;

 private:
  // How many of the stream's bytes, from its first, may go to the socket.
  virtual std::uint64_t cleared() const { return received_; }

  void take(std::string_view bytes);
  void wrote(std::ptrdiff_t count);
  void read_from_socket();
  void finish_if_done();

  Loop& loop_;
  Fd socket_;
  std::optional<Watch> watch_;
  ByteQueue queue_;
  std::uint64_t received_ = 0;
  std::uint64_t written_ = 0;
  std::uint64_t read_ = 0;
  std::uint64_t widen_at_ = connection_window.size;
  bool stream_ended_ = false;
  bool socket_ended_ = false;
  bool shut_down_ = false;
  bool broken_ = false;
  bool done_ = false;
  bool peer_done_ = false;
};

}  // namespace sandglass
