#include <unistd.h>

#include "supervisor/api/call.hpp"
#include "supervisor/api/routes.hpp"

namespace sandglass {
namespace {

void list_images(const Call& call) { call.reply(call.home.images.list()); }

// A client that goes away cancels the build at its next line of progress.
void build_image(const Call& call) {
  const auto recipe = call.body<BuildRequest>().recipe;
  call.exchange.reply_stream(json_lines_type, [&images = call.home.images, recipe](const ByteSink& sink) {
    const auto tell = [&](const BuildEvent& event) { sink(encode(event, Encoding::json) + "\n"); };
    try {
      tell({.image = images.build(recipe, [&](std::string_view line) { tell({std::string(line)}); })});
    } catch (const Error& error) {
      tell({.error = Failure::of(error)});
    }
  });
}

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
      {"GET", "/v1/images", list_images},
      {"POST", "/v1/images", build_image, {}, Access::operator_only},
      {"GET", "/v1/supervisor", status, {}, Access::operator_only},
      {"DELETE", "/v1/supervisor", shut_down, {}, Access::operator_only},
  };
}

}  // namespace sandglass
