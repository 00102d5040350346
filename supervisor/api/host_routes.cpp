#include <unistd.h>

#include "supervisor/api/call.hpp"
#include "supervisor/api/routes.hpp"

namespace sandglass {
namespace {

void status(const Call& call) { call.reply(SupervisorStatus{SANDGLASS_VERSION, ::getpid()}); }

// The reply has no end: the connection closes as the process exits, which is what the client waits for.
void shut_down(const Call& call) {
  call.exchange.reply_stream(json_type, [&stop = call.shut_down](const ByteSink& sink) {
    sink("{}\n");
    stop();
  });
}

}  // namespace

std::vector<Endpoint> host_endpoints() {
  return {
      {"GET", "/v1/supervisor", status, {}, Access::operator_only},
      {"DELETE", "/v1/supervisor", shut_down, {}, Access::operator_only},
  };
}

}  // namespace sandglass
