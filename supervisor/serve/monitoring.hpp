// GET /health and GET /metrics. They take no key. The arguments must outlive the routes.
#pragma once

#include "supervisor/http/http.hpp"

namespace sandglass {

struct Home;
class Sandboxes;

Route health_route(Home& home);
Route metrics_route(Home& home, Sandboxes& sandboxes);

}  // namespace sandglass
