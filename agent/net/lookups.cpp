#include "agent/net/lookups.hpp"

#include <sys/socket.h>

#include <array>

#include "agent/net/rules.hpp"
#include "common/net/sockets.hpp"
#include "common/wire/messages.hpp"

namespace sandglass {
namespace {

// Past this a query is dropped, and its resolver asks again.
constexpr std::size_t max_open = 2048;

}  // namespace

class Lookups::Query : public Stream {
 public:
  Query(Lookups& owner, const sockaddr& client) : Stream(connection_window), owner_(owner), client_(client) {
    ++owner_.open_;
  }

 private:
  void on_frame(const Frame& frame) override {
    ::sendto(owner_.socket_.get(), frame.payload.data(), frame.payload.size(), 0, &client_, sizeof client_);
  }
  void on_room() override {}
  void on_close() override { --owner_.open_; }

  Lookups& owner_;
  sockaddr client_;
};

Lookups::Lookups(Loop& loop, Link& link)
    : link_(link),
      socket_(bound_socket(SOCK_DGRAM | SOCK_NONBLOCK, guest_address, dns_port)),
      watch_(loop, socket_.get()) {
  set_option(socket_, SOL_SOCKET, SO_RCVBUFFORCE, 2 << 20);
  read();
}

void Lookups::read() {
  std::array<char, 512> query;
  for (int turn = 0; turn < 64; ++turn) {
    sockaddr client{};
    socklen_t client_size = sizeof client;
    const auto size = ::recvfrom(socket_.get(), query.data(), query.size(), 0, &client, &client_size);
    if (size < 0) break;
    if (open_ == max_open) continue;
    link_.open(std::make_shared<Query>(*this, client), encode(Opening{.lookup = std::string(query.data(), size)}));
  }
  watch_.when_readable([this] { read(); });
}

}  // namespace sandglass
