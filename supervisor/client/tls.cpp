#include "supervisor/client/tls.hpp"

#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <csignal>
#include <memory>
#include <thread>

#include "common/base/byte_queue.hpp"
#include "common/base/error.hpp"
#include "supervisor/net/address.hpp"

namespace sandglass {
namespace {

using Session = std::unique_ptr<SSL, void (*)(SSL*)>;

constexpr int piece_size = 65536;
constexpr timeval handshake_patience{.tv_sec = 30};

SSL_CTX* make_context() {
  auto* context = SSL_CTX_new(TLS_client_method());
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
  SSL_CTX_set_default_verify_paths(context);
  SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
  return context;
}

Session shake_hands(const Fd& socket, const std::string& host) {
  static SSL_CTX* const context = make_context();
  Session session(SSL_new(context), SSL_free);
  ::setsockopt(socket.get(), SOL_SOCKET, SO_RCVTIMEO, &handshake_patience, sizeof handshake_patience);
  SSL_set_fd(session.get(), socket.get());
  if (!Address::parse(host)) SSL_set_tlsext_host_name(session.get(), host.c_str());
  if (SSL_set1_host(session.get(), host.c_str()) == 1 && SSL_connect(session.get()) == 1) return session;
  if (const auto verdict = SSL_get_verify_result(session.get()); verdict != X509_V_OK) {
    throw Error(Code::unavailable,
                fmt::format("the certificate of {} is not trusted: {}; for a private authority, set SSL_CERT_FILE",
                            host, X509_verify_cert_error_string(verdict)));
  }
  const char* reason = ERR_reason_error_string(ERR_get_error());
  throw Error(Code::unavailable,
              fmt::format("no TLS handshake with {}: {}", host, reason == nullptr ? "it did not answer" : reason));
}

// Each direction holds one piece at a time, so neither can block the other.
class Pump {
 public:
  Pump(Session session, Fd outer, Fd inner)
      : session_(std::move(session)), outer_(std::move(outer)), inner_(std::move(inner)) {
    set_nonblocking(outer_.get());
    set_nonblocking(inner_.get());
  }

  void run() {
    while (!client_left_ && !(server_left_ && down_.empty())) {
      watched_ = {{{outer_.get()}, {inner_.get()}}};
      const bool sent = carry_up();
      if (carry_down() || sent || client_left_ || (server_left_ && down_.empty())) continue;
      if (watched_[0].events == 0) watched_[0].fd = -1;
      ::poll(watched_.data(), watched_.size(), -1);
      client_left_ = (watched_[1].revents & POLLHUP) != 0;
    }
  }

 private:
  // These two return whether they moved anything.
  bool carry_up() {
    if (up_.empty()) {
      const auto count = ::recv(inner_.get(), up_.prepare(piece_size).data(), piece_size, 0);
      client_left_ = count == 0 || (count < 0 && errno != EAGAIN);
      if (count < 0) watched_[1].events |= POLLIN;
      if (count <= 0) return false;
      up_.commit(static_cast<std::size_t>(count));
    }
    const int count = SSL_write(session_.get(), up_.view().data(), static_cast<int>(up_.size()));
    if (count <= 0 && will_resume(count)) return false;
    // A server that has stopped reading may still have a reply on its way.
    up_.consume(count > 0 ? static_cast<std::size_t>(count) : up_.size());
    return true;
  }

  bool carry_down() {
    if (down_.empty()) {
      const int count = SSL_read(session_.get(), down_.prepare(piece_size).data(), piece_size);
      server_left_ = count <= 0 && !will_resume(count);
      if (count <= 0) return false;
      down_.commit(static_cast<std::size_t>(count));
    }
    if (down_.drain_into(inner_.get()) < 0) client_left_ = true;
    if (!down_.empty()) watched_[1].events |= POLLOUT;
    return down_.empty();
  }

  bool will_resume(int result) {
    const int need = SSL_get_error(session_.get(), result);
    ERR_clear_error();
    if (need == SSL_ERROR_WANT_READ) watched_[0].events |= POLLIN;
    if (need == SSL_ERROR_WANT_WRITE) watched_[0].events |= POLLOUT;
    return need == SSL_ERROR_WANT_READ || need == SSL_ERROR_WANT_WRITE;
  }

  Session session_;
  Fd outer_;
  Fd inner_;
  ByteQueue up_;
  ByteQueue down_;
  std::array<pollfd, 2> watched_{};
  bool client_left_ = false;
  bool server_left_ = false;
};

}  // namespace

Fd speak_tls(Fd socket, const std::string& host) {
  auto session = shake_hands(socket, host);
  auto [ours, theirs] = make_socket_pair();
  // Signals belong to whichever thread the command has for them, and that may not exist yet.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  std::thread(&Pump::run, Pump(std::move(session), std::move(socket), std::move(ours))).detach();
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return std::move(theirs);
}

}  // namespace sandglass
