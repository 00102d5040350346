#include "agent/net/outbound.hpp"

#include <sys/socket.h>

#include <utility>

#include "agent/net/rules.hpp"
#include "common/net/relay.hpp"
#include "common/net/sockets.hpp"
#include "common/wire/messages.hpp"

namespace sandglass {
namespace {

constexpr std::size_t max_attempts = 8192;
// Other software gives meanings to the low bits of a mark.
constexpr std::uint32_t ticket_step = 1U << 16U;
// An allowed connection reaches the listener at once, unless its process has given up meanwhile.
constexpr auto arrival_patience = 10s;

}  // namespace

class Outbound::Attempt : public Relay {
 public:
  Attempt(Outbound& owner, const Syn& syn)
      : Relay(owner.loop_),
        owner_(owner),
        flow_(syn.flow),
        ticket_(owner.next_ticket()),
        held_(syn.packet),
        timer_(owner.loop_) {
    owner_.by_flow_[flow_] = owner_.by_ticket_[ticket_] = this;
  }

  void on_repeated_syn(std::uint32_t packet) {
    held_ ? owner_.queue_.drop(packet) : owner_.queue_.allow(packet, ticket_);
  }

  void on_arrival(Fd socket) {
    stop_waiting();
    set_option(socket, SOL_SOCKET, SO_MARK, 0);
    attach(std::move(socket));
  }

 private:
  void on_frame(const Frame& frame) override {
    if (frame.type != FrameType::started || !held_) {
      Relay::on_frame(frame);
      return;
    }
    owner_.queue_.allow(*std::exchange(held_, std::nullopt), ticket_);
    timer_.start(arrival_patience, [this] { abort(); });
  }

  void on_close() override {
    if (held_) owner_.queue_.refuse(*held_);
    if (!is_attached()) stop_waiting();
    Relay::on_close();
  }

  void stop_waiting() {
    timer_.cancel();
    owner_.by_flow_.erase(flow_);
    owner_.by_ticket_.erase(ticket_);
  }

  Outbound& owner_;
  Flow flow_;
  std::uint32_t ticket_;
  std::optional<std::uint32_t> held_;
  Timer timer_;
};

Outbound::Outbound(Loop& loop, Link& link, Accounts& accounts)
    : loop_(loop),
      link_(link),
      accounts_(accounts),
      queue_(loop, [this](const Syn& syn) { on_syn(syn); }),
      listener_(bound_socket(SOCK_STREAM | SOCK_NONBLOCK, guest_address, relay_port)),
      watch_(loop, listener_.get()) {
  accept();
}

void Outbound::on_syn(const Syn& syn) {
  if (const auto known = by_flow_.find(syn.flow); known != by_flow_.end()) {
    known->second->on_repeated_syn(syn.packet);
  } else if (by_flow_.size() >= max_attempts) {
    queue_.drop(syn.packet);
  } else {
    const Destination destination{syn.flow.destination, syn.flow.destination_port, name_of_user(syn.uid)};
    link_.open(std::make_shared<Attempt>(*this, syn), encode(Opening{.connection = destination}));
  }
}

std::string Outbound::name_of_user(std::optional<uid_t> uid) {
  if (!uid) return "container";
  try {
    return accounts_.find(std::to_string(*uid)).name;
  } catch (const Error&) {
    return std::to_string(*uid);
  }
}

std::uint32_t Outbound::next_ticket() {
  do {
    last_ticket_ += ticket_step;
  } while (last_ticket_ == 0 || last_ticket_ == refusal_mark || by_ticket_.contains(last_ticket_));
  return last_ticket_;
}

void Outbound::accept() {
  for (int turn = 0; turn < 64; ++turn) {
    Fd socket(::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (!socket) break;
    std::uint32_t ticket = 0;
    socklen_t size = sizeof ticket;
    ::getsockopt(socket.get(), SOL_SOCKET, SO_MARK, &ticket, &size);
    const auto attempt = by_ticket_.find(ticket);
    attempt == by_ticket_.end() ? reset_on_close(socket) : attempt->second->on_arrival(std::move(socket));
  }
  watch_.when_readable([this] { accept(); });
}

}  // namespace sandglass
