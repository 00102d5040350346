#include "common/base/loop.hpp"

#include <asio/executor_work_guard.hpp>
#include <asio/io_context.hpp>
#include <asio/posix/stream_descriptor.hpp>
#include <asio/post.hpp>
#include <asio/steady_timer.hpp>

#include <utility>

namespace sandglass {

struct Loop::State {
  asio::io_context context{ASIO_CONCURRENCY_HINT_UNSAFE};
};

Loop::Loop() : state_(std::make_unique<State>()) {}

Loop::~Loop() = default;

void Loop::run() {
  const auto keep_running = asio::make_work_guard(state_->context);
  state_->context.restart();
  state_->context.run();
}

void Loop::stop() { state_->context.stop(); }

void Loop::post(Callback callback) { asio::post(state_->context, std::move(callback)); }

void Loop::release_later(std::shared_ptr<void> object) {
  post([object = std::move(object)] {});
}

struct Task::State {
  Callback work;
  bool scheduled = false;
};

Task::Task(Loop& loop, Callback work) : loop_(loop), state_(std::make_shared<State>(State{std::move(work)})) {}

void Task::schedule() {
  if (std::exchange(state_->scheduled, true)) return;
  loop_.post([weak = std::weak_ptr(state_)] {
    if (const auto state = weak.lock()) {
      state->scheduled = false;
      state->work();
    }
  });
}

struct Timer::State {
  explicit State(asio::io_context& context) : timer(context) {}

  asio::steady_timer timer;
  Callback callback;
  std::uint64_t starts = 0;  // Tells a wait that had already expired when it was replaced from the current one.
};

Timer::Timer(Loop& loop) : state_(std::make_shared<State>(loop.state_->context)) {}

void Timer::start(Duration delay, Callback callback) {
  state_->callback = std::move(callback);
  state_->timer.expires_after(delay);
  state_->timer.async_wait([weak = std::weak_ptr(state_), start = ++state_->starts](std::error_code /*cancelled*/) {
    const auto state = weak.lock();
    if (state && state->starts == start && state->callback) std::exchange(state->callback, nullptr)();
  });
}

void Timer::cancel() {
  state_->callback = nullptr;
  state_->timer.cancel();
}

bool Timer::pending() const { return state_->callback != nullptr; }

struct Watch::State : std::enable_shared_from_this<State> {
  State(asio::io_context& context, int fd) : descriptor(context, fd) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() { descriptor.release(); }

  void wait(asio::posix::descriptor_base::wait_type event, Callback State::* slot, Callback callback) {
    if (std::exchange(this->*slot, std::move(callback))) return;
    descriptor.async_wait(event, [weak = weak_from_this(), slot](std::error_code /*failure*/) {
      // The state is let go first, so that a callback which closes the descriptor also ends the watch in time.
      Callback ready;
      if (const auto state = weak.lock()) ready = std::exchange(*state.*slot, nullptr);
      if (ready) ready();
    });
  }

  asio::posix::stream_descriptor descriptor;
  Callback on_readable;
  Callback on_writable;
};

Watch::Watch(Loop& loop, int fd) : state_(std::make_shared<State>(loop.state_->context, fd)) {}

void Watch::when_readable(Callback callback) {
  state_->wait(asio::posix::descriptor_base::wait_read, &State::on_readable, std::move(callback));
}

void Watch::when_writable(Callback callback) {
  state_->wait(asio::posix::descriptor_base::wait_write, &State::on_writable, std::move(callback));
}

}  // namespace sandglass
