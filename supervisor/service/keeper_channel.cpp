#include "supervisor/service/keeper_channel.hpp"

#include <poll.h>
#include <unistd.h>

#include "supervisor/host/unix_socket.hpp"

namespace sandglass {

void Caller::expect_present() const {
  pollfd state{.fd = socket, .events = POLLRDHUP};
  if (::poll(&state, 1, 0) > 0) throw Error(Code::unavailable, "the client has gone");
}

KeeperChannel::KeeperChannel(const std::string& directory, const KeeperRequest& request, Caller caller)
    : socket_(connect_unix(directory, keeper_file::socket)), caller_(caller) {
  if (!socket_) throw KeeperGone();
  set_nonblocking(socket_.get());
  send(FrameType::open, encode(request));
}

// Returns whether the keeper's socket is ready.
bool KeeperChannel::wait(short events, std::optional<Duration> patience, int also_wake_on) const {
  std::array<pollfd, 3> watched{{{socket_.get(), events}, {caller_.socket, POLLRDHUP}, {also_wake_on, POLLIN}}};
  ::poll(watched.data(), watched.size(), patience ? static_cast<int>(patience->count()) : -1);
  if (watched[0].revents == 0) caller_.expect_present();
  return watched[0].revents != 0;
}

bool KeeperChannel::send(FrameType type, std::string_view payload) {
  append_frame(output_, {type, 0, payload});
  while (output_.drain_into(socket_.get()) >= 0) {
    if (output_.empty()) return true;
    wait(POLLOUT, std::nullopt, -1);
  }
  output_ = {};
  return false;
}

Frame KeeperChannel::receive() {
  for (;;) {
    if (const auto frame = receive(std::nullopt)) return *frame;
  }
}

std::optional<Frame> KeeperChannel::receive(std::optional<Duration> patience, int also_wake_on) {
  for (;;) {
    if (const auto frame = take_frame(input_)) {
      if (frame->type == FrameType::failure) throw decode<Failure>(frame->payload).to_error();
      return frame;
    }
    if (!wait(POLLIN, patience, also_wake_on)) return std::nullopt;
    const auto room = input_.prepare(input_.empty() ? 16384 : max_data_payload);
    const auto count = ::read(socket_.get(), room.data(), room.size());
    if (count <= 0) throw KeeperGone();
    input_.commit(static_cast<std::size_t>(count));
  }
}

}  // namespace sandglass
