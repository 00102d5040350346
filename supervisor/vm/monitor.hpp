// QEMU's control socket (QMP): one JSON object a line.
#pragma once

#include "common/base/byte_queue.hpp"
#include "common/base/fd.hpp"
#include "common/base/loop.hpp"

namespace sandglass {

struct MonitorEvent {
  std::string name;  // "ERROR" for a command that QEMU refused.
  std::string detail;
};

class Monitor {
 public:
  Monitor(Loop& loop, Fd socket, std::function<void(const MonitorEvent&)> on_event);

  // Commands run in order. What they achieve is learnt from events.
  void execute(std::string_view command, std::string_view arguments = "{}", int descriptor = -1);
  void read();

 private:
  Fd socket_;
  Watch watch_;
  ByteQueue input_;
  std::function<void(const MonitorEvent&)> on_event_;
};

}  // namespace sandglass
