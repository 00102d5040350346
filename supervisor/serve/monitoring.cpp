#include "supervisor/serve/monitoring.hpp"

#include "common/wire/schema.hpp"
#include "supervisor/service/metrics.hpp"

namespace sandglass {
namespace {

struct Health {
  std::vector<std::string> problems;
  bool healthy = problems.empty();

  void fields(auto& field) {
    field("healthy", healthy);
    field("problems", problems);
  }
};

}  // namespace

Route health_route(Home& home) {
  return {"GET", "/health", [&home](Exchange& exchange) {
            const Health health{health_problems(home)};
            exchange.reply(health.healthy ? 200 : 503, "application/json", encode(health, Encoding::json) + "\n");
          }};
}

Route metrics_route(Home& home, Sandboxes& sandboxes) {
  return {"GET", "/metrics", [&home, &sandboxes](Exchange& exchange) {
            exchange.reply(200, "text/plain; version=0.0.4; charset=utf-8", metrics_of(home, sandboxes));
          }};
}

}  // namespace sandglass
