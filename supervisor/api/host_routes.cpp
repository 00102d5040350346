#include <unistd.h>

#include <thread>
#include "supervisor/api/call.hpp"
#include "supervisor/api/routes.hpp"
#include "supervisor/host/paths.hpp"
#include "supervisor/host/process.hpp"
#include "supervisor/spec/findings.hpp"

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

// With `wait`, the reply comes when nothing is at work, or the drain has been cancelled.
void drain_status(const Call& call) {
  for (const bool wait = call.flag("wait");; std::this_thread::sleep_for(50ms)) {
    const DrainStatus status{call.home.is_draining(), call.sandboxes.at_work()};
    if (!wait || !status.draining || status.at_work == 0) return call.reply(status);
    call.caller().expect_present();
  }
}

template <bool draining>
void set_drain(const Call& call) {
  call.home.set_draining(draining);
  drain_status(call);
}

// It is a process of its own, which reads config.yaml and the machine afresh.
void examine_host(const Call& call) {
  auto output = make_pipe();
  const Process doctor(
      {{own_program("sandglass-supervisor"), "doctor", "--json"}, {{STDOUT_FILENO, output.writer.get()}}});
  output.writer.reset();
  std::string findings;
  read_into(output.reader.get(), [&](std::string_view piece) { findings += piece; });
  call.reply(decode<std::vector<Finding>>(findings, Encoding::json));
}

}  // namespace

std::vector<Endpoint> host_endpoints() {
  return {
      {"GET", "/v1/supervisor", status, {}, Access::operator_only},
      {"DELETE", "/v1/supervisor", shut_down, {}, Access::operator_only},
      {"GET", "/v1/drain", drain_status, {"wait"}, Access::operator_only},
      {"PUT", "/v1/drain", set_drain<true>, {}, Access::operator_only},
      {"DELETE", "/v1/drain", set_drain<false>, {}, Access::operator_only},
      {"POST", "/v1/doctor", examine_host, {}, Access::operator_only},
  };
}

}  // namespace sandglass
