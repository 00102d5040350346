// Many streams over the one port between a keeper and its agent.
//
// A stream begins with an `open` frame and is over when either side sends `close`. The keeper's streams have odd
// numbers and the agent's even ones, each rising. A side may have a window of data on its way; `credit` frames renew
// that as the other side passes the data on, so one slow reader delays no other stream.
#pragma once

#include <deque>
#include <map>
#include <memory>

#include <span>
#include <vector>
#include "common/wire/connection.hpp"
#include "common/wire/mailbox.hpp"

namespace sandglass {

// Both ends of a stream must start with the same.
struct Window {
  std::int64_t size;
  std::int64_t overdraft;
};
constexpr Window command_window{1L << 20U, 1L << 20U};
// There can be thousands of connections, so each starts small, and widens if its data flows.
constexpr Window connection_window{64L << 10U, 0};

class Link;

// One end of a stream. The link keeps it alive until it is closed. Its callbacks throw to report a broken protocol.
class Stream {
 public:
  explicit Stream(Window window = command_window) : window_(window), credit_(window.size), peer_credit_(window.size) {}
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  virtual ~Stream() = default;

  bool is_open() const { return link_ != nullptr; }
  // The number by which a VM that is being saved knows this stream, if it does.
  std::optional<std::uint32_t> saved_number() const;
  // How much data to send now, at most. After an answer of 0, `on_room` is called when there is more.
  std::size_t room();
  // Data may exceed `room` by what a masker had held back. All of these do nothing once the stream is closed.
  void send_data(FrameType type, std::string_view bytes);
  void send(FrameType type, std::string_view payload = {});
  // Received data has been passed on.
  void consumed(std::size_t count);
  // Doubles what the peer may send ahead, while the link has memory to spare.
  void widen();
  void close();

 private:
  friend class Link;

  virtual void on_frame(const Frame& frame) = 0;
  virtual void on_room() = 0;
  // The peer closed the stream, or the link is gone.
  virtual void on_close() = 0;

  Link* link_ = nullptr;
  std::uint32_t number_ = 0;
  Window window_;
  std::int64_t credit_;
  std::int64_t peer_credit_;
  std::int64_t widened_by_ = 0;
  std::int64_t unreported_ = 0;
  bool waiting_ = false;
};

class Link {
 public:
  enum class Side : std::uint8_t { agent, keeper };

  struct Handlers {
    // A frame on stream 0.
    std::function<void(const Frame&)> on_frame;
    // Makes our end of a stream that the peer opens. The `open` frame is the first that it gets.
    std::function<std::shared_ptr<Stream>(std::string_view request)> accept;
    std::function<void(const std::exception*)> on_end;
  };

  Link(Loop& loop, Fd port, Side side, Handlers handlers);
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  ~Link();

  void send(FrameType type, std::string_view payload = {}) { connection_.send({type, 0, payload}); }
  void open(const std::shared_ptr<Stream>& stream, std::string_view request);
  void use_mailbox(Fd ring) { mailbox_.emplace(std::move(ring)); }
  void read_waiting_frames() { connection_.read(); }
  // For saving a VM. The keeper holds back what it sends, and the agent, once it has answered, does nothing at all
  // until it hears more. Nothing is then on its way, so another keeper can take the first one's place.
  void hold();
  bool is_held() const { return connection_.is_held(); }
  void release() { connection_.release(); }
  void await_peer() { connection_.await_frame(); }
  // A new epoch, with a new peer. Closes every stream but those `kept`, whose windows are whole again.
  void restart(std::span<const std::uint32_t> kept = {});
  // The new peer's end of a stream that is kept.
  void take_over(const std::shared_ptr<Stream>& stream, std::uint32_t number);
  std::vector<std::uint32_t> stream_numbers() const;
  // Closes every stream and hears no more.
  void abandon();

 private:
  friend class Stream;

  void adopt(const std::shared_ptr<Stream>& stream, std::uint32_t number);
  void forget(Stream& stream);
  void send_data(const Frame& frame);
  void route(const Frame& frame);
  void deliver(Stream& stream, const Frame& frame);
  bool is_congested() const;
  void wake_waiting_streams();

  Loop& loop_;
  Side side_;
  Handlers handlers_;
  Connection connection_;
  std::optional<Mailbox> mailbox_;
  std::map<std::uint32_t, std::shared_ptr<Stream>> streams_;
  std::deque<std::uint32_t> waiting_;
  std::int64_t spare_window_ = 32L << 20U;
  std::uint32_t last_ours_ = 0;
  std::uint32_t last_theirs_ = 0;
  std::uint32_t last_before_hold_ = 0;
};

}  // namespace sandglass
