// The native API. docs/openapi.yaml describes it, and a test holds the two together.
#pragma once

#include <functional>
#include <vector>

#include "supervisor/http/http.hpp"

namespace sandglass {

struct Call;
class Gate;
struct Home;
class Sandboxes;

enum class Access : std::uint8_t {
  any_key,
  account_key,    // Not a project's.
  operator_only,  // No key will do.
};

// Every request is authenticated and counted before its handler runs. The method and the pattern decide its rate
// bucket (policy/rates.hpp), and Call::sandbox finds only what the caller may reach.
struct Endpoint {
  const char* method;
  const char* pattern;
  void (*handler)(const Call&);
  // Any other name in the query is refused.
  std::vector<std::string_view> query;
  Access access = Access::any_key;
};

std::vector<Endpoint> sandbox_endpoints();
std::vector<Endpoint> command_endpoints();
std::vector<Endpoint> file_endpoints();
std::vector<Endpoint> network_endpoints();
std::vector<Endpoint> output_endpoints();
std::vector<Endpoint> batch_endpoints();
std::vector<Endpoint> snapshot_endpoints();
std::vector<Endpoint> account_endpoints();
std::vector<Endpoint> image_endpoints();
std::vector<Endpoint> delivery_endpoints();
std::vector<Endpoint> host_endpoints();
std::vector<Endpoint> visit_endpoints();
std::vector<Endpoint> all_endpoints();

void refuse_unknown_query(const Exchange& exchange, const std::vector<std::string_view>& known);

// Without a gate, every caller is the operator. The arguments must outlive the routes.
std::vector<Route> api_routes(Home& home, Sandboxes& sandboxes, const std::function<void()>& shut_down, Gate* gate);

}  // namespace sandglass
