// The supervisor, as the CLI calls it. Without SANDGLASS_URL it is this host's service, or else the home's, which is
// started if need be.
#pragma once

#include "common/wire/frame.hpp"
#include "supervisor/client/http_client.hpp"
#include "supervisor/spec/requests.hpp"

namespace sandglass {

// One thread at a time.
class Api {
 public:
  Api();

  // For a request that is safe to send again: it is, across a restart of the supervisor.
  template <typename Answer>
  Answer ask(const Request& request) {
    std::string reply;
    persist([&] { reply = client_.call(request); });
    return decode<Answer>(reply, Encoding::json);
  }
  SandboxRecord sandbox(const std::string& id, SandboxState wait_for = SandboxState::queued);

  // These send the request once.
  std::string call(const Request& request) { return client_.call(request); }
  void call(const Request& request, const ByteSink& receive) { client_.call(request, receive); }
  void call_for_frames(Request request, const std::function<void(const Frame&)>& receive);
  void call_for_lines(const Request& request, const std::function<void(std::string_view)>& receive);

  // Repeats `work` for as long as the connection is lost and can be made again, and waits out a rate limit.
  static void persist(const std::function<void()>& work);

 private:
  HttpClient client_;
};

// "/v1/sandboxes/ID" and then `rest`.
std::string sandbox_path(const std::string& id, const std::string& rest = {});

// The body is MessagePack, which keeps bytes that are not UTF-8.
template <typename Body>
Request post(std::string path, const Body& body) {
  return {"POST", std::move(path), {}, {{"Content-Type", msgpack_type}}, encode(body)};
}

// Empty if no supervisor runs.
Fd connect_to_running_supervisor();

}  // namespace sandglass
