// Confinement belongs to a thread and is inherited, so it is set up once and costs a command nothing: the agent's main
// thread is confined and starts confined commands, and one other thread, which is not, starts the rest.
#pragma once

#include <semaphore.h>

#include <future>
#include <list>

#include "common/base/loop.hpp"

namespace sandglass {

// A thread that does what it is given while the caller waits. It lasts as long as the process.
class Deputy {
 public:
  // The thread inherits the calling thread's confinement.
  Deputy();

  void run(Callback work);

 private:
  std::packaged_task<void()> work_;
  sem_t work_ready_{};
};

class Confinement {
 public:
  // Confines the calling thread. It keeps the capabilities that it has, which a change of user takes away.
  Confinement();

  // Does `work` on the unconfined thread, and waits for it.
  void unconfined(Callback work) { unconfined_.run(std::move(work)); }
  // Does it on the thread that a command should inherit from.
  void on_thread_for(bool privileged, Callback work);
  // From now on those are two more threads, whose root is this folder.
  void enter(const std::string& root);

 private:
  Deputy unconfined_;
  Deputy* for_privileged_ = &unconfined_;
  Deputy* for_others_ = nullptr;  // The main thread itself.
  std::list<Deputy> in_container_;
};

}  // namespace sandglass
