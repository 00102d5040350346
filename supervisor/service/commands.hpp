// Operations on the commands and files of a sandbox. Each waits for the sandbox to be ready.
#pragma once

#include "supervisor/service/live_sandbox.hpp"
#include "supervisor/spec/requests.hpp"

namespace sandglass {

// Pushes bytes into the sink that it is given.
using ByteSource = std::function<void(const ByteSink&)>;

// One operation on the sandbox's keeper. If the keeper goes away, the error says how the sandbox ended.
class SandboxCall {
 public:
  SandboxCall(std::shared_ptr<LiveSandbox> sandbox, const KeeperRequest& request, Caller caller);

  Frame receive();
  // Gives nothing rather than wait longer than `patience`.
  std::optional<Frame> receive(std::optional<Duration> patience);
  void send(FrameType type) { channel_->send(type); }
  // Returns early if the keeper wants no more.
  void send_input(const ByteSource& source);

  struct Collected {
    CommandRecord record;
    std::string out;
    std::string errors;
  };
  // For a command with little to say. Of each stream, what comes after `limit` bytes is dropped.
  Collected collect(std::size_t limit);

  template <typename Answer>
  Answer result() {
    return decode<Answer>(receive().payload);
  }

 private:
  std::shared_ptr<LiveSandbox> sandbox_;
  LiveSandbox::Use use_{*sandbox_};
  Caller caller_;
  std::optional<KeeperChannel> channel_;
};

// Checks the request, applies the policy, and names the command if the caller did not.
KeeperRequest plan_command(ExecRequest request, const Policy& policy, const TimeRules& rules);

// Also after the sandbox has ended. With `wait`, not before the command has.
CommandRecord command_receipt(const std::shared_ptr<LiveSandbox>& sandbox, const std::string& name, bool wait,
                              Caller caller);

// One of the agent's tools at work. Destroying it kills the tool.
class ToolCall {
 public:
  // Returns when there is output or the tool has succeeded, so that most failures come before a reply has begun.
  ToolCall(std::shared_ptr<LiveSandbox> sandbox, const ToolRequest& request, const std::string& user, Caller caller,
           const ByteSource& input = nullptr);

  // Throws if the tool fails.
  void read(const ByteSink& sink);

 private:
  void advance();

  SandboxCall call_;
  std::optional<std::string_view> output_;
  std::string errors_;
};

}  // namespace sandglass
