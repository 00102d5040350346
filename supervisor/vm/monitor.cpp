#include "supervisor/vm/monitor.hpp"

#include <fmt/core.h>
#include <sys/socket.h>

#include <array>

#include "common/wire/schema.hpp"
#include "supervisor/host/unix_socket.hpp"

namespace sandglass {
namespace {

constexpr std::size_t longest_line = 1UL << 20U;

struct Details {
  std::string text;

  void fields(auto& field) {
    for (const char* key : {"desc", "error", "reason", "status"}) field(key, text);
  }
};

struct Message {
  std::optional<std::string> event;
  Details data;
  std::optional<Details> error;
  std::optional<Details> answer;

  void fields(auto& field) {
    field("event", event);
    field("data", data);
    field("error", error);
    field("return", answer);
  }
};

}  // namespace

Monitor::Monitor(Loop& loop, Fd socket, std::function<void(const MonitorEvent&)> on_event)
    : socket_(std::move(socket)), watch_(loop, socket_.get()), on_event_(std::move(on_event)) {
  execute("qmp_capabilities");
  watch_.when_readable([this] { read(); });
}

// The few short commands always fit the socket's buffer. If QEMU has gone, its exit says more than a failed send.
void Monitor::execute(std::string_view command, std::string_view arguments, int descriptor) {
  send_with_descriptors(socket_.get(), fmt::format("{{\"execute\":\"{}\",\"arguments\":{}}}\n", command, arguments),
                        {&descriptor, descriptor < 0 ? 0U : 1U});
  ++sent_;
}

void Monitor::then(OnDone on_done) { waiting_.emplace_back(sent_, std::move(on_done)); }

void Monitor::on_answer(const std::optional<std::string>& refusal) {
  ++answered_;
  if (waiting_.empty()) {
    if (refusal) on_event_({"ERROR", *refusal});
    return;
  }
  if (!refusal_) refusal_ = refusal;
  if (waiting_.front().first > answered_) return;
  const auto on_done = std::move(waiting_.front().second);
  waiting_.pop_front();
  on_done(std::exchange(refusal_, std::nullopt));
}

void Monitor::read() {
  const auto room = input_.prepare(65536);
  const auto count = ::recv(socket_.get(), room.data(), room.size(), MSG_DONTWAIT);
  if (count == 0 || (count < 0 && errno != EAGAIN)) return;
  input_.commit(count < 0 ? 0 : static_cast<std::size_t>(count));
  for (std::size_t end = 0; (end = input_.view().find('\n')) != std::string_view::npos;) {
    const auto message = decode<Message>(input_.view().substr(0, end), Encoding::json);
    input_.consume(end + 1);
    if (message.event) on_event_({*message.event, message.data.text});
    if (message.error) on_answer(message.error->text);
    if (message.answer) {
      status_ = message.answer->text;
      on_answer(std::nullopt);
    }
  }
  if (input_.size() > longest_line) throw Error(Code::internal, "QEMU's monitor sent a line without end");
  watch_.when_readable([this] { read(); });
}

}  // namespace sandglass
