#include "supervisor/cli/custody.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <mutex>
#include <thread>

#include "supervisor/cli/api.hpp"
#include "supervisor/cli/print.hpp"
#include "supervisor/cli/signals.hpp"

namespace sandglass {
namespace {

void remove_at(const std::string& path) {
  try {
    Api api;
    Api::persist([&] { api.call({"DELETE", path}); });
  } catch (const std::exception& error) {
    say(fmt::format("could not remove {}: {}", path.substr(path.rfind('/') + 1), error.what()));
  }
}

}  // namespace

struct Custody::State {
  std::mutex mutex;
  std::string path;
  std::atomic<int> signal = 0;
};

Custody::Custody() : state_(std::make_shared<State>()) {
  handle_signals({SIGINT, SIGTERM, SIGHUP}, [state = state_](int number) {
    const std::scoped_lock lock(state->mutex);
    if (state->signal.exchange(number) != 0 || state->path.empty()) ::_exit(128 + number);
    std::thread(remove_at, state->path).detach();
  });
}

Custody::~Custody() {
  if (!state_->path.empty()) remove_at(state_->path);
}

void Custody::take(const std::string& path) {
  const std::scoped_lock lock(state_->mutex);
  state_->path = path;
}

int Custody::signal() const { return state_->signal; }

}  // namespace sandglass
