// Answers the requests whose Host is a preview's, before any route sees them.
#pragma once

#include "supervisor/http/http.hpp"

namespace sandglass {

struct Home;
class Sandboxes;

// The arguments must outlive it.
Diversion preview_proxy(Home& home, Sandboxes& sandboxes);

}  // namespace sandglass
