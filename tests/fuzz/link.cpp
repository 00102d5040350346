// The keeper's end of a link, with two streams open, reads whatever an agent sends.
#include "common/wire/link.hpp"

#include <sys/socket.h>

#include "common/base/error.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace sandglass {
namespace {

// Sends back what it gets, and closes at its end.
class Echo : public Stream {
 public:
  using Stream::Stream;

 private:
  void on_frame(const Frame& frame) override {
    require(!closed_ && is_open());
    if (frame.type == FrameType::end) close();
    if (frame.type == FrameType::control) widen();
    if (!frame.carries_data()) return;
    send_data(frame.type, frame.payload.substr(0, room()));
    consumed(frame.payload.size());
  }
  void on_room() override { require(!closed_ && room() <= max_data_payload); }
  void on_close() override { require(!std::exchange(closed_, true)); }

  bool closed_ = false;
};

}  // namespace

std::vector<std::string> fuzz_seeds() {
  ByteQueue talk;
  for (const Frame& frame : {Frame{FrameType::heartbeat},
                             {FrameType::data, 1, "output"},
                             {FrameType::credit, 1, {"\6\0\0\0", 4}},
                             {FrameType::open, 2},
                             {FrameType::control, 2},
                             {FrameType::data, 2, "request"},
                             {FrameType::end, 2},
                             {FrameType::close, 3}}) {
    append_frame(talk, frame);
  }
  return {std::string(talk.view())};
}

void fuzz(std::string_view input) {
  Loop loop;
  auto [ours, theirs] = make_socket_pair();
  Link link(loop, std::move(ours), Link::Side::keeper,
            {.on_frame = [](const Frame& frame) { require(frame.stream == 0); },
             .accept = [](std::string_view /*request*/) { return std::make_shared<Echo>(connection_window); },
             .on_end =
                 [&](const std::exception* cause) {
                   require(cause == nullptr || dynamic_cast<const Error*>(cause) != nullptr);
                   loop.stop();
                 }});
  for (int i = 0; i < 2; ++i) link.open(std::make_shared<Echo>(), "request");
  write_all(theirs.get(), input.substr(0, 65536));
  ::shutdown(theirs.get(), SHUT_WR);
  loop.run();
  link.abandon();
}

}  // namespace sandglass
