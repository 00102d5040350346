#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>

#include <sys/wait.h>
#include "supervisor/host/journal.hpp"
#include "supervisor/keeper/purposes.hpp"
#include "supervisor/keeper/session.hpp"

namespace sandglass {
namespace {

// How long slow readers get to take the last output of a sandbox that has ended.
constexpr auto linger = 30s;

Fd termination_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGTERM, SIGINT, SIGHUP}) sigaddset(&signals, number);
  ::sigprocmask(SIG_BLOCK, &signals, nullptr);
  return Fd(check(::signalfd(-1, &signals, SFD_CLOEXEC), "listen for signals"));
}

class Server {
 public:
  explicit Server(Premises& premises)
      : premises_(premises),
        loop_(premises.loop),
        sandbox_(premises, {.on_status = [this] { tell(&Session::on_status); },
                            .on_activity = [this] { tell(&Session::on_activity); },
                            .on_ended = [this] { on_ended(); }}) {
    set_nonblocking(listener_.get());
    accept();
    signal_watch_.when_readable(
        [this] { sandbox_.end({SandboxEnd::cancelled, Fault::platform, "its keeper was told to stop"}); });
  }

  void run() {
    for (bool stopped = false; !stopped;) {
      try {
        loop_.run();
        stopped = true;
      } catch (const std::exception& error) {
        journal_failure(premises_.orders.id, error);
        loop_.post([this, cause = std::string(error.what())] { sandbox_.end_at_once({.message = cause}); });
      }
    }
  }

 private:
  void accept() {
    while (Fd socket{::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)}) {
      auto session =
          std::make_shared<Session>(loop_, std::move(socket), sandbox_, [this](Session& done) { remove(done); });
      if (ended_) session->on_ended();
      sessions_.emplace(session.get(), std::move(session));
    }
    listener_watch_.when_readable([this] { accept(); });
  }

  void remove(Session& session) {
    loop_.release_later(std::move(sessions_.extract(&session).mapped()));
    stop_if_done();
  }

  void tell(void (Session::*news)()) {
    for (const auto& [address, session] : sessions_) (address->*news)();
  }

  void on_ended() {
    ended_ = true;
    ::unlinkat(premises_.directory, keeper_file::socket, 0);
    premises_.lock.reset();  // A sandbox that resumes gets its next keeper while this one lingers.
    tell(&Session::on_ended);
    linger_.start(linger, [this] { loop_.stop(); });
    stop_if_done();
  }

  void stop_if_done() {
    if (ended_ && sessions_.empty()) loop_.stop();
  }

  Premises& premises_;
  Loop& loop_;
  Fd listener_ = std::move(premises_.listener);
  Watch listener_watch_{loop_, listener_.get()};
  Fd signals_ = termination_signals();
  Watch signal_watch_{loop_, signals_.get()};
  Timer linger_{loop_};
  bool ended_ = false;
  std::map<Session*, std::shared_ptr<Session>> sessions_;
  Sandbox sandbox_;
};

}  // namespace

void serve_sandbox(Premises& premises) {
  Server server(premises);
  server.run();
  ::wait(nullptr);  // For QEMU, whose memory may take a moment to free.
  ::_exit(0);       // The kernel frees the rest sooner than destructors would.
}

}  // namespace sandglass
