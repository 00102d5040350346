#include "supervisor/net/upstream.hpp"

#include <fmt/core.h>
#include <sys/socket.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "common/base/text.hpp"
#include "common/net/sockets.hpp"

namespace sandglass {
namespace {

constexpr auto connect_patience = 30s;
constexpr std::size_t longest_user = 32;

// Calls bind or connect.
int with_endpoint(int (*call)(int, const sockaddr*, socklen_t), const Fd& socket, const Address& address,
                  std::uint16_t port) {
  if (address.is_ipv4()) {
    const auto endpoint = ipv4_endpoint(address.ipv4(), port);
    return call(socket.get(), reinterpret_cast<const sockaddr*>(&endpoint), sizeof endpoint);
  }
  sockaddr_in6 endpoint{AF_INET6, htons(port)};
  std::memcpy(&endpoint.sin6_addr, address.bytes.data(), address.bytes.size());
  return call(socket.get(), reinterpret_cast<const sockaddr*>(&endpoint), sizeof endpoint);
}

// If the operator has fixed the source, a connection comes from there or is not made.
bool bind_source(const Fd& socket, const Address& target, const std::vector<std::string>& sources) {
  for (const auto& text : sources) {
    const auto source = Address::parse(text).value();
    if (source.is_ipv4() != target.is_ipv4()) continue;
    set_option(socket, IPPROTO_IP, IP_BIND_ADDRESS_NO_PORT, 1);
    return with_endpoint(::bind, socket, source, 0) == 0;
  }
  return sources.empty();
}

}  // namespace

Upstream::Upstream(Egress& egress, const Destination& destination)
    : Relay(egress.loop_),
      egress_(egress),
      inspector_([this](const std::string& name) { on_server_name(name); }),
      timer_(egress.loop_) {
  auto known = egress.book_.find(destination.address);
  target_ = {printable(egress.redactor_(destination.user)).substr(0, longest_user), "", known.address,
             destination.port};
  names_ = std::move(known.names);
}

void Upstream::on_frame(const Frame& frame) {
  if (frame.type == FrameType::open) {
    begin();
    return;
  }
  if (frame.type == FrameType::data && !inspector_.has_failed()) {
    inspector_.feed(frame.payload);
    if (inspector_.has_failed()) review();
  }
  if (is_open()) Relay::on_frame(frame);
}

// The address may have been looked up under several names, and any that is allowed will do.
Target Upstream::as_looked_up() const {
  const auto is_allowed = [this](const std::string& name) {
    return !egress_.rules().refuse({target_.user, name, target_.address, target_.port});
  };
  const auto allowed = std::ranges::find_if(names_, is_allowed);
  auto target = target_;
  target.name = names_.empty() ? "" : names_.front();
  if (allowed != names_.end()) target.name = *allowed;
  return target;
}

void Upstream::begin() {
  target_ = as_looked_up();
  if (egress_.connections_.size() >= egress_.config_.max_connections) {
    refuse(fmt::format("the sandbox has its {} connections open", egress_.config_.max_connections));
  }
  review();
  if (is_open()) connect();
}

void Upstream::review() {
  if (!is_open()) return;
  const auto& rules = egress_.rules();
  must_name_server_ = rules.rests_on_name(target_);
  // The server name that the client gave is only its word, and must not keep open what a new policy refuses.
  if (const auto looked_up = as_looked_up(); rules.refuse(looked_up)) target_ = looked_up;
  if (const auto refusal = rules.refuse(target_)) {
    refuse(*refusal);
  } else if (must_name_server_ && inspector_.has_failed()) {
    refuse("it named no server, by TLS or HTTP");
  } else {
    // A name that was never looked up to this address is only the guest's word.
    const auto is_target = [this](const std::string& name) { return lower_case(name) == lower_case(target_.name); };
    egress_.note_contact(std::ranges::any_of(names_, is_target) && !inspector_.has_failed() ? target_.name : "");
    write_to_socket();
  }
}

void Upstream::on_server_name(const std::string& name) {
  if (name == target_.name) return;
  target_.name = name;
  entry_is_stale_ = true;
  review();
}

std::uint64_t Upstream::cleared() const { return must_name_server_ ? inspector_.cleared() : bytes_from_stream(); }

void Upstream::refuse(const std::string& rule) {
  egress_.deny(target_, rule);
  abort();
}

void Upstream::connect() {
  entry_ = {wall_now(), target_.user, egress_.shown(target_.name), target_.port, target_.address.text(), ByteSize{},
            ByteSize{}, "open"};
  if (target_.name.empty()) entry_.host = *entry_.address;
  log_number_ = egress_.connections_log_.add(entry_);
  egress_.connections_.insert(this);
  egress_.keep_log_fresh();

  connecting_.reset(
      ::socket(target_.address.is_ipv4() ? AF_INET : AF_INET6, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (!connecting_ || !bind_source(connecting_, target_.address, egress_.config_.source_address) ||
      (with_endpoint(::connect, connecting_, target_.address, target_.port) != 0 && errno != EINPROGRESS)) {
    abort();
    return;
  }
  watch_.emplace(egress_.loop_, connecting_.get()).when_writable([this] { on_connected(); });
  timer_.start(connect_patience, [this] { abort(); });
}

void Upstream::on_connected() {
  timer_.cancel();
  watch_.reset();
  int failure = 0;
  socklen_t size = sizeof failure;
  if (::getsockopt(connecting_.get(), SOL_SOCKET, SO_ERROR, &failure, &size) != 0 || failure != 0) {
    abort();
    return;
  }
  set_option(connecting_, SOL_SOCKET, SO_KEEPALIVE, 1);
  send(FrameType::started);
  attach(std::move(connecting_));
}

void Upstream::update_log() {
  const ByteSize sent{bytes_to_socket()};
  const ByteSize received{bytes_from_socket()};
  if (!std::exchange(entry_is_stale_, false) && entry_.sent == sent && entry_.received == received) return;
  if (!target_.name.empty()) entry_.host = egress_.shown(target_.name);
  entry_.sent = sent;
  entry_.received = received;
  egress_.connections_log_.update(*log_number_, entry_);
}

void Upstream::on_close() {
  entry_.state = is_attached() ? "closed" : "failed";
  entry_is_stale_ = true;
  timer_.cancel();
  watch_.reset();
  connecting_.reset();
  Relay::on_close();
  if (egress_.connections_.erase(this) > 0) update_log();
}

}  // namespace sandglass
