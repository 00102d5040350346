#include "supervisor/cli/signals.hpp"

#include <csignal>
#include <thread>

#include "supervisor/cli/print.hpp"

namespace sandglass {

void handle_signals(std::initializer_list<int> numbers, std::function<void(int)> handle) {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : numbers) {
    struct sigaction current{};
    ::sigaction(number, nullptr, &current);
    if (number != SIGHUP || current.sa_handler != SIG_IGN) sigaddset(&signals, number);  // As nohup asks.
  }
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::thread([signals, handle = std::move(handle)] {
    for (int number = 0; ::sigwait(&signals, &number) == 0;) {
      try {
        handle(number);
      } catch (const std::exception& error) {
        say(error.what());
      }
    }
  }).detach();
}

}  // namespace sandglass
