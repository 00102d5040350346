#include "supervisor/preview/passage.hpp"

#include <fmt/core.h>
#include <sys/socket.h>

#include <atomic>
#include <future>

#include "common/base/text.hpp"
#include "supervisor/net/tunnel.hpp"
#include "supervisor/service/command_input.hpp"

namespace sandglass {
namespace {

constexpr std::size_t longest_reply_head = 65536;
// How soon a failure of the sending thread, or silence, is noticed.
constexpr auto check_interval = 250ms;

class Passage {
 public:
  Passage(const std::shared_ptr<LiveSandbox>& sandbox, std::uint16_t port, HttpConnection& client,
          const PreviewRules& rules)
      : sandbox_(sandbox),
        client_(client),
        rules_(rules),
        tunnel_(sandbox, {.operation = Operation::start, .name = name_, .command = tunnel_command({.port = port})},
                caller_) {
    tunnel_.receive();  // It has been accepted, and can take input.
  }
  Passage(const Passage&) = delete;
  Passage& operator=(const Passage&) = delete;
  // Ending the client's input is what wakes the sending thread, wherever it waits.
  ~Passage() {
    if (sending_.valid() && sending_.wait_for(0s) != std::future_status::ready) ::shutdown(client_.socket(), SHUT_RD);
  }

  // On a thread of its own, since a server may answer before it has read the request.
  void send(const ByteSource& source) {
    if (sending_.valid()) sending_.get();
    const auto noting_progress = [this, source](const ByteSink& sink) {
      source([&](std::string_view piece) {
        sink(piece);
        moved_at_ = steady_now();
      });
    };
    sending_ = std::async(std::launch::async,
                          [this, noting_progress] { feed_command(sandbox_, {name_, noting_progress}, caller_); });
  }

  // Passes on interim replies, such as 100 Continue.
  Head receive_head() {
    for (;;) {
      const auto size = pending_.view().substr(0, longest_reply_head).find("\r\n\r\n");
      if (size == std::string_view::npos) {
        if (pending_.size() >= longest_reply_head) violation("the head of the guest's reply is longer than 64 KB");
        const auto piece = receive();
        if (!piece) throw Error(Code::file_error, "the guest's server closed the connection without a reply");
        pending_.append(*piece);
        continue;
      }
      auto head = parsed_reply(pending_.view().substr(0, size + 4));
      pending_.consume(size + 4);
      if (!head.word(1).starts_with('1') || head.word(1) == "101") return head;
      if (head.word(1) == "100") client_.send("HTTP/1.1 100 Continue\r\n\r\n");
    }
  }

  void relay(const Head& head) {
    try {
      client_.send(head.text().append(pending_.view()));
      while (const auto piece = receive()) client_.send(*piece);
    } catch (const Error& error) {
      throw std::runtime_error(error.what());
    }
  }

 private:
  static Head parsed_reply(std::string_view text) {
    try {
      auto head = Head::parse(text);
      if (head.word(0).starts_with("HTTP/1.") && head.word(1).size() == 3) return head;
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it is the guest's fault, and not the client's.
    }
    throw Error(Code::file_error, "the guest's server did not answer in HTTP/1");
  }

  // Nothing once the guest's server has closed.
  std::optional<std::string_view> receive() {
    for (moved_at_ = steady_now();;) {
      if (sending_.valid() && sending_.wait_for(0s) == std::future_status::ready) sending_.get();
      const auto frame = tunnel_.receive(check_interval);
      if (!frame && elapsed_since(moved_at_) > rules_.silence) {
        throw Error(Code::request_timeout, "nothing has come for " + to_text(rules_.silence) + " (previews.silence)");
      }
      if (!frame) continue;
      if (frame->type == FrameType::data) return frame->payload;
      if (frame->type == FrameType::error_data) throw Error(Code::file_error, decode<Failure>(frame->payload).message);
      if (frame->type == FrameType::result && !decode<CommandRecord>(frame->payload).result.value().succeeded()) {
        throw Error(Code::file_error, "the connection was cut in the guest");
      }
      return std::nullopt;
    }
  }

  std::shared_ptr<LiveSandbox> sandbox_;
  HttpConnection& client_;
  const PreviewRules& rules_;
  Caller caller_{client_.socket()};
  std::string name_ = random_id(16);
  SandboxCall tunnel_;
  ByteQueue pending_;
  std::atomic<Instant> moved_at_;
  std::future<void> sending_;  // Last, since destroying it waits for the thread.
};

ByteSource whole_request(const Head& head, HttpConnection& client, const PreviewRules& rules) {
  const auto length = body_length_of(head.value_of("content-length"), head.value_of("transfer-encoding"));
  expect_within(rules.request_body, length.value_or(0));
  return [text = head.text(), length, &client, &rules](const ByteSink& sink) {
    sink(text);
    client.set_patience({.pause = rules.silence});
    if (length) {
      client.read_body(*length, sink);
      return;
    }
    std::uint64_t size = 0;
    client.read_chunked_body([&](std::string_view piece) {
      expect_within(rules.request_body, size += piece.size());
      sink(fmt::format("{:x}\r\n{}\r\n", piece.size(), piece));
    });
    sink("0\r\n\r\n");
  };
}

// A cookie for the whole preview domain would reach the pages of other guests.
void confine_cookies(Head& reply) {
  reply.remove_items(
      "set-cookie", [](std::string_view item) { return lower_case(trim(item.substr(0, item.find('=')))) == "domain"; });
}

}  // namespace

void pass_to_guest(const std::shared_ptr<LiveSandbox>& sandbox, std::uint16_t port, Head request,
                   HttpConnection& client, const PreviewRules& rules) {
  const bool wants_websocket = lower_case(request.value_of("upgrade")) == "websocket";
  if (!wants_websocket) request.remove("upgrade");
  request.set("connection", wants_websocket ? "Upgrade" : "close");
  const auto source = whole_request(request, client, rules);

  Passage passage(sandbox, port, client, rules);
  passage.send(source);
  auto reply = passage.receive_head();
  confine_cookies(reply);
  if (reply.word(1) != "101") {
    reply.set("connection", "close");
  } else if (wants_websocket) {
    passage.send([&client](const ByteSink& sink) {
      client.set_patience({});
      client.read_body(UINT64_MAX, sink);
    });
  } else {
    throw Error(Code::file_error, "the guest's server switched protocols unasked");
  }
  passage.relay(reply);
}

}  // namespace sandglass
