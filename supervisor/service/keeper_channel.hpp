// One operation on a keeper (keeper/protocol.hpp), for a thread that may block.
#pragma once

#include "common/wire/frame.hpp"
#include "supervisor/keeper/protocol.hpp"

namespace sandglass {

// The socket of the client for whom a thread waits, so that the wait ends if the client goes away. -1 for none.
struct Caller {
  int socket = -1;

  // Throws if it has gone.
  void expect_present() const;
};

class KeeperGone : public Error {
 public:
  KeeperGone() : Error(Code::sandbox_ended, "the sandbox's keeper has gone") {}
};

// Calls throw KeeperGone if the keeper exits first.
class KeeperChannel {
 public:
  KeeperChannel(const std::string& directory, const KeeperRequest& request, Caller caller = {});

  // Returns false once the keeper wants no more, because it has an answer.
  bool send(FrameType type, std::string_view payload = {});
  // The payload is valid until the next call. A `failure` frame is thrown.
  Frame receive();
  // Gives nothing rather than wait longer than `patience`.
  std::optional<Frame> receive(std::optional<Duration> patience, int also_wake_on = -1);

  template <typename Answer>
  Answer result() {
    return decode<Answer>(receive().payload);
  }

 private:
  bool wait(short events, std::optional<Duration> patience, int also_wake_on) const;

  Fd socket_;
  Caller caller_;
  ByteQueue input_;
  ByteQueue output_;
};

}  // namespace sandglass
