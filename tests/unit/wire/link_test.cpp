#include "common/wire/link.hpp"

#include <doctest/doctest.h>

#include "common/base/error.hpp"

namespace sandglass {
namespace {

using namespace std::string_view_literals;

// Sends `to_send` bytes as fast as it may, and counts those that it gets.
struct Counter : Stream {
  std::size_t to_send = 0;
  std::size_t received = 0;
  bool stalled = false;
  bool closed = false;

  void on_room() override {
    while (const auto size = std::min(room(), to_send)) {
      send_data(FrameType::data, std::string(size, 'x'));
      to_send -= size;
    }
  }
  void on_frame(const Frame& frame) override {
    if (!frame.carries_data()) return;
    received += frame.payload.size();
    if (!stalled) consumed(frame.payload.size());
  }
  void on_close() override { closed = true; }
};

// A keeper's link and an agent's, joined by a socket.
struct Pair {
  Loop loop;
  std::pair<Fd, Fd> ends = make_socket_pair();
  std::vector<std::shared_ptr<Counter>> accepted;
  std::string failure;
  Link keeper{loop, std::move(ends.first), Link::Side::keeper, handlers()};
  Link agent{loop, std::move(ends.second), Link::Side::agent, handlers()};

  Link::Handlers handlers() {
    return {.on_frame = [](const Frame& /*frame*/) {},
            .accept =
                [this](std::string_view request) {
                  auto stream = accepted.emplace_back(std::make_shared<Counter>());
                  stream->stalled = request == "stall";
                  return stream;
                },
            .on_end = [this](const std::exception* cause) { failure = cause == nullptr ? "gone" : cause->what(); }};
  }

  std::shared_ptr<Counter> open(std::string_view request, std::size_t size) {
    auto stream = std::make_shared<Counter>();
    stream->to_send = size;
    keeper.open(stream, request);
    stream->on_room();
    return stream;
  }

  void run_until(const std::function<bool()>& condition) {
    Timer timer(loop);
    int ticks = 0;
    Callback tick = [&] { condition() || !failure.empty() || ++ticks > 60'000 ? loop.stop() : timer.start(1ms, tick); };
    timer.start(0ms, tick);
    loop.run();
  }
};

TEST_CASE("a frame is taken only once it is whole") {
  const auto bytes = frame_bytes(FrameType::data, "abc");
  CHECK(bytes == "\3\0\0\x11\0\0\0\0abc"sv);
  ByteQueue queue;
  for (const char byte : bytes) {
    CHECK_FALSE(take_frame(queue));
    queue.append({&byte, 1});
  }
  CHECK(take_frame(queue)->payload == "abc");
  CHECK(queue.empty());
}

TEST_CASE("a frame over the limit is refused by its header alone") {
  auto header = "\4\0\0\x11\0\0\0\0"sv;
  CHECK_FALSE(take_frame(header, 4));
  CHECK_THROWS_AS(take_frame(header, 3), Error);
}

TEST_CASE_FIXTURE(Pair, "a stream that is not read stops at its window and delays no other") {
  constexpr std::size_t size = 16UL << 20U;
  open("stall", size);
  open("flow", size);
  run_until([&] { return accepted.size() == 2 && accepted[1]->received == size; });
  CHECK(accepted.at(0)->received == command_window.size);
  CHECK(accepted.at(1)->received == size);
  CHECK(failure.empty());
}

TEST_CASE_FIXTURE(Pair, "a peer that ignores the window breaks the link") {
  open("stall", 0)->send_data(FrameType::data, std::string(command_window.size + command_window.overdraft + 1, 'x'));
  run_until([] { return false; });
  CHECK(failure == "more data than the stream's window allows");
}

TEST_CASE_FIXTURE(Pair, "data that was sent before a close arrives before it") {
  open("flow", 1000)->close();
  run_until([&] { return !accepted.empty() && accepted[0]->closed; });
  CHECK(accepted.at(0)->received == 1000);
}

TEST_CASE_FIXTURE(Pair, "a new epoch closes every stream") {
  const auto stream = open("flow", 0);
  keeper.restart();
  CHECK(stream->closed);
  CHECK(stream->room() == 0);
}

}  // namespace
}  // namespace sandglass
