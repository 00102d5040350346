#include "supervisor/e2b/routes.hpp"

#include "supervisor/api/gate.hpp"
#include "supervisor/e2b/access.hpp"
#include "supervisor/e2b/failures.hpp"
#include "supervisor/preview/links.hpp"

namespace sandglass::e2b {
namespace {

enum class Plane : std::uint8_t { control, sandbox };

void enter_control_plane(Call& call, Gate& gate, const Endpoint& endpoint) {
  const auto bearer = bearer_of(call.home, call.exchange.header("X-API-Key"));
  call.principal = gate.admit(call.exchange, bearer, bucket_of(endpoint.method, endpoint.pattern));
  if (std::string_view(endpoint.pattern).find("/sandboxes/{id}") == std::string_view::npos) return;
  call.named_sandbox = call.sandboxes.find(call.principal.scope(), call.exchange.parameter("id"));
  if (const auto record = call.sandbox()->record(); record.ended()) throw sandbox_ended(record.progress);
}

void enter_sandbox(Call& call, Gate& gate, const Endpoint& endpoint) {
  const auto [id, bearer] = visitor_of(call, endpoint);
  call.principal = gate.admit(call.exchange, bearer, Bucket::runtime);
  call.named_sandbox = call.sandboxes.find(call.principal.scope(), id);
  expect_reachable(call.sandbox()->record());
}

void handle(Call call, Gate& gate, const Endpoint& endpoint, Plane plane) {
  try {
    plane == Plane::control ? enter_control_plane(call, gate, endpoint) : enter_sandbox(call, gate, endpoint);
    refuse_unknown_query(call.exchange, endpoint.query);
    endpoint.handler(call);
  } catch (const Error& error) {
    const Error shown(error.code(), call.home.without_host_paths(error.what()), {}, error.error_number());
    const auto reply = plane == Plane::control ? reply_with_api_failure : reply_with_sandbox_failure;
    reply(call.exchange, error.code() == Code::internal ? shown : error);
  }
}

void refuse_service(const Call& /*call*/) {
  throw Error(Code::invalid_argument,
              "Sandglass has no E2B template builds, volumes or stored secrets; build an image with `sandglass image "
              "build`, and give its name as the template");
}

std::vector<Endpoint> refused_endpoints() {
  std::vector<Endpoint> all{{"POST", "/v3/templates", refuse_service}};
  for (const char* pattern : {"/volumes", "/volumes/{name}", "/secrets", "/secrets/{name}", "/templates/tags",
                              "/templates/aliases/{name}", "/templates/{name}/tags"}) {
    for (const char* method : {"GET", "POST", "DELETE"}) all.push_back({method, pattern, refuse_service});
  }
  return all;
}

}  // namespace

std::vector<Route> routes(Home& home, Sandboxes& sandboxes, Gate& gate) {
  static const std::function<void()> no_shutdown;
  std::vector<Route> all;
  const auto add = [&](const std::vector<Endpoint>& endpoints, Plane plane, bool decodes_body = false) {
    for (const auto& endpoint : endpoints) {
      const auto handler = [&home, &sandboxes, &gate, endpoint, plane](Exchange& exchange) {
        handle({exchange, home, sandboxes, no_shutdown}, gate, endpoint, plane);
      };
      all.push_back({endpoint.method, endpoint.pattern, handler, decodes_body});
    }
  };
  for (const auto group : {process_endpoints, filesystem_endpoints, watch_endpoints}) add(group(), Plane::sandbox);
  add(transfer_endpoints(), Plane::sandbox, true);
  for (const auto group : {refused_endpoints, lifecycle_endpoints, saved_state_endpoints}) add(group(), Plane::control);
  return all;
}

}  // namespace sandglass::e2b
