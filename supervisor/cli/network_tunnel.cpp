#include "supervisor/cli/network_tunnel.hpp"

#include <thread>

#include "common/base/text.hpp"
#include "supervisor/cli/input.hpp"

namespace sandglass {
namespace {

// A failure here ends the tunnel, and is reported by whoever reads that.
void feed_tunnel(const std::string& path, const Fd& input) {
  Api api;
  try {
    try {
      send_input(api, path, input.get());
    } catch (const Error&) {
      api.call({"DELETE", path});
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it has ended already.
  }
}

}  // namespace

void carry_tunnel(const std::string& id, TunnelRequest request, const TunnelEnds& ends) {
  constexpr std::size_t longest_errors = 4096;
  request.name = "tunnel-" + random_id(16);
  std::string errors;
  CommandResult result;
  Api().call_for_frames(post(sandbox_path(id, "/tunnels"), request), [&](const Frame& frame) {
    if (frame.type == FrameType::open)
      std::thread(feed_tunnel, sandbox_path(id, "/commands/" + request.name), duplicate(ends.input)).detach();
    if (frame.type == FrameType::data) ends.on_output(frame.payload);
    if (frame.type == FrameType::error_data) errors += frame.payload.substr(0, longest_errors - errors.size());
    if (frame.type == FrameType::end && errors.empty()) ends.on_output_end();
    if (frame.type == FrameType::result) result = decode<CommandRecord>(frame.payload, Encoding::json).result.value();
  });
  if (result.error || (request.port && !result.succeeded())) throw tool_error(result, errors);
  if (!result.succeeded() && !errors.empty()) throw Error(Code::unavailable, std::string(trim(errors)));
}

}  // namespace sandglass
