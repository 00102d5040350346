#include "supervisor/api/routes.hpp"

#include <algorithm>

#include "supervisor/api/call.hpp"

namespace sandglass {
namespace {

void refuse_unknown_query(const Exchange& exchange, const std::vector<std::string_view>& known) {
  for (const auto& name : exchange.query_names()) {
    if (std::ranges::count(known, name) > 0) continue;
    throw Error(Code::invalid_argument, "unknown query parameter " + in_quotes(name) + suggestion(name, known));
  }
}

}  // namespace

std::vector<Endpoint> all_endpoints() {
  std::vector<Endpoint> all;
  for (const auto group :
       {command_endpoints, file_endpoints, sandbox_endpoints, network_endpoints, output_endpoints, host_endpoints}) {
    std::ranges::move(group(), std::back_inserter(all));
  }
  return all;
}

std::vector<Route> api_routes(Sandboxes& sandboxes, const std::function<void()>& shut_down) {
  std::vector<Route> routes;
  for (const auto& endpoint : all_endpoints()) {
    routes.push_back({endpoint.method, endpoint.pattern, [endpoint, &sandboxes, &shut_down](Exchange& exchange) {
                        refuse_unknown_query(exchange, endpoint.query);
                        endpoint.handler({exchange, sandboxes, {}, shut_down});
                      }});
  }
  return routes;
}

}  // namespace sandglass
