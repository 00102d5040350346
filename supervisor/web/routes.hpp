// Serves the page, and opens its sessions. For all else the page is a client of the native API.
#pragma once

#include "supervisor/http/http.hpp"

namespace sandglass {

class Entrance;

// The argument must outlive the routes.
std::vector<Route> page_routes(Entrance& entrance);

}  // namespace sandglass
