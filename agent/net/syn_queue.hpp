// The first packets of outgoing TCP connections, which the kernel holds until they are judged. So a connect() in the
// guest succeeds only if the real one has.
#pragma once

#include <sys/types.h>

#include <optional>

#include "common/base/fd.hpp"
#include "common/base/loop.hpp"

namespace sandglass {

struct Flow {
  std::uint32_t source;
  std::uint32_t destination;
  std::uint16_t source_port;
  std::uint16_t destination_port;

  auto operator<=>(const Flow&) const = default;
};

struct Syn {
  std::uint32_t packet;
  Flow flow;
  std::optional<uid_t> uid;  // None if it came over a bridge.
};

class SynQueue {
 public:
  SynQueue(Loop& loop, std::function<void(const Syn&)> on_syn);

  // Each packet gets one of these.
  void allow(std::uint32_t packet, std::uint32_t mark);
  void refuse(std::uint32_t packet);
  void drop(std::uint32_t packet);

 private:
  void read();
  void judge(std::uint32_t packet, std::uint32_t verdict, std::uint32_t mark);

  Fd socket_;
  Watch watch_;
  std::function<void(const Syn&)> on_syn_;
};

}  // namespace sandglass
