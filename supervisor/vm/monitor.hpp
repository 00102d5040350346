// QEMU's control socket (QMP): one JSON object a line.
#pragma once

#include <deque>
#include <optional>
#include "common/base/byte_queue.hpp"
#include "common/base/fd.hpp"
#include "common/base/loop.hpp"

namespace sandglass {

struct MonitorEvent {
  std::string name;  // "ERROR" for a command that QEMU refused.
  std::string detail;
};

// Is given what went wrong, if anything did.
using OnDone = std::function<void(const std::optional<std::string>& failure)>;

class Monitor {
 public:
  Monitor(Loop& loop, Fd socket, std::function<void(const MonitorEvent&)> on_event);

  // Commands run in order. What they achieve is learnt from events.
  void execute(std::string_view command, std::string_view arguments = "{}", int descriptor = -1);
  // Calls back once the commands so far are answered. It is told of the first that QEMU refused, and no event is.
  void then(OnDone on_done);
  // The status in the latest answer.
  const std::string& status() const { return status_; }
  void read();

 private:
  void on_answer(const std::optional<std::string>& refusal);

  Fd socket_;
  Watch watch_;
  ByteQueue input_;
  std::function<void(const MonitorEvent&)> on_event_;
  std::uint64_t sent_ = 0;
  std::uint64_t answered_ = 0;
  std::deque<std::pair<std::uint64_t, OnDone>> waiting_;
  std::optional<std::string> refusal_;
  std::string status_;
};

}  // namespace sandglass
