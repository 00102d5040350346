// A single-threaded event loop, on Asio. No callback runs after the Timer, Watch or Task that holds it is destroyed.
#pragma once

#include <functional>
#include <memory>

#include "common/base/units.hpp"

namespace sandglass {

using Callback = std::function<void()>;

class Loop {
 public:
  Loop();
  ~Loop();

  // Returns after `stop`. An exception from a callback comes out here.
  void run();
  void stop();
  // Calls back after the current callback has returned.
  void post(Callback callback);
  // Keeps an object alive until then, so that it may be let go from within one of its own callbacks.
  void release_later(std::shared_ptr<void> object);

 private:
  friend class Timer;
  friend class Watch;
  struct State;
  std::unique_ptr<State> state_;
};

// Work to do soon. Scheduling it again before it has run does nothing.
class Task {
 public:
  Task(Loop& loop, Callback work);

  void schedule();

 private:
  struct State;
  Loop& loop_;
  std::shared_ptr<State> state_;
};

class Timer {
 public:
  explicit Timer(Loop& loop);

  // Replaces any earlier callback.
  void start(Duration delay, Callback callback);
  void cancel();
  bool pending() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

// Waits once for a descriptor, which must outlive the Watch. Asking again while waiting replaces the callback.
class Watch {
 public:
  Watch(Loop& loop, int fd);

  void when_readable(Callback callback);
  void when_writable(Callback callback);

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace sandglass
