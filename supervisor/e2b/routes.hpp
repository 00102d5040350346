// What the E2B SDK calls, translated onto the operations of the native API. docs/e2b.md says what is served.
#pragma once

#include "supervisor/api/routes.hpp"

namespace sandglass::e2b {

// The control plane. Its callers show an API key.
std::vector<Endpoint> lifecycle_endpoints();
std::vector<Endpoint> saved_state_endpoints();
// What E2B's daemon serves inside a sandbox. Its callers show the sandbox's access token.
std::vector<Endpoint> process_endpoints();
std::vector<Endpoint> filesystem_endpoints();
std::vector<Endpoint> watch_endpoints();
std::vector<Endpoint> transfer_endpoints();

// The arguments must outlive the routes.
std::vector<Route> routes(Home& home, Sandboxes& sandboxes, Gate& gate);

}  // namespace sandglass::e2b
