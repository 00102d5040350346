// Confinement belongs to a thread and is inherited, so it is set up once and costs a command nothing: the agent's main
// thread is confined and starts confined commands, and one other thread, which is not, starts the rest.
#pragma once

#include <semaphore.h>

#include <future>

#include "common/base/loop.hpp"

namespace sandglass {

class Confinement {
 public:
  // Confines the calling thread. It keeps the capabilities that it has, which a change of user takes away.
  Confinement();

  // Does `work` on the unconfined thread, and waits for it.
  void unconfined(Callback work);

 private:
  std::packaged_task<void()> work_;
  sem_t work_ready_{};
};

}  // namespace sandglass
