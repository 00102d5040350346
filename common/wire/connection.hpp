// Frames over a descriptor that never blocks the loop.
#pragma once

#include "common/base/byte_queue.hpp"
#include "common/base/fd.hpp"
#include "common/base/loop.hpp"
#include "common/wire/frame.hpp"

namespace sandglass {

class Connection {
 public:
  // None of these may destroy the Connection other than through Loop::release_later.
  struct Handlers {
    // Throwing ends the connection.
    std::function<void(const Frame&)> on_frame;
    // All that was sent has been written.
    Callback on_drained;
    // Called once, with what was thrown, or with null if the peer went away.
    std::function<void(const std::exception*)> on_end;
  };

  Connection(Loop& loop, Fd fd, std::size_t payload_limit, Handlers handlers);

  // Frames sent during one callback leave in one write.
  void send(const Frame& frame);
  std::size_t backlog() const { return output_.size() + (held_ ? held_->size() : 0); }
  // Frames that are sent from now on wait for `release`.
  void hold() { held_.emplace(); }
  void release();
  bool is_held() const { return held_.has_value(); }
  // Blocks the whole loop: writes all that was sent, and returns when another frame has come. For `on_frame` to call.
  void await_frame();

  void pause_reading() { paused_ = true; }
  void resume_reading();
  // Handles the frames that are waiting now.
  void read();
  // Stops all reading, writing and callbacks.
  void abandon() { ended_ = true; }

 private:
  bool dispatch();
  void write();
  void end(const std::exception* cause);

  Fd fd_;
  std::size_t payload_limit_;
  Handlers handlers_;
  Watch watch_;
  Task reading_;
  Task writing_;
  ByteQueue input_;
  ByteQueue output_;
  std::optional<ByteQueue> held_;
  bool paused_ = false;
  bool blocked_ = false;
  bool ended_ = false;
};

}  // namespace sandglass
