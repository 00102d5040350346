#include "supervisor/api/routes.hpp"

#include <algorithm>

#include "supervisor/api/call.hpp"
#include "supervisor/api/gate.hpp"

namespace sandglass {
namespace {

void handle(Call call, const Endpoint& endpoint) {
  try {
    if (std::string_view(endpoint.pattern).starts_with("/v1/sandboxes/{id}")) {
      call.named_sandbox = call.sandboxes.find(call.principal.scope(), call.exchange.parameter("id"));
    }
    refuse_unknown_query(call.exchange, endpoint.query);
    endpoint.handler(call);
  } catch (const Error& error) {
    if (call.principal.is_operator() || error.code() != Code::internal) throw;
    throw Error(error.code(), call.home.without_host_paths(error.what()), {}, error.error_number());
  }
}

}  // namespace

void refuse_unknown_query(const Exchange& exchange, const std::vector<std::string_view>& known) {
  for (const auto& name : exchange.query_names()) {
    if (std::ranges::count(known, name) > 0) continue;
    throw Error(Code::invalid_argument, "unknown query parameter " + in_quotes(name) + suggestion(name, known));
  }
}

std::vector<Endpoint> all_endpoints() {
  std::vector<Endpoint> all;
  for (const auto group :
       {command_endpoints, file_endpoints, delivery_endpoints, sandbox_endpoints, network_endpoints, output_endpoints,
        batch_endpoints, snapshot_endpoints, account_endpoints, image_endpoints, host_endpoints, visit_endpoints}) {
    std::ranges::move(group(), std::back_inserter(all));
  }
  return all;
}

std::vector<Route> api_routes(Home& home, Sandboxes& sandboxes, const std::function<void()>& shut_down, Gate* gate) {
  std::vector<Route> routes;
  for (const auto& endpoint : all_endpoints()) {
    routes.push_back(
        {endpoint.method, endpoint.pattern, [endpoint, &home, &sandboxes, &shut_down, gate](Exchange& exchange) {
           const auto principal = gate == nullptr ? Principal{} : gate->admit(exchange, endpoint);
           if (principal) handle({exchange, home, sandboxes, shut_down, *principal}, endpoint);
         }});
  }
  return routes;
}

}  // namespace sandglass
