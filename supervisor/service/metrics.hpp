// How the host is doing, for those who watch it. Nothing here names an account or a sandbox.
#pragma once

#include <string>
#include <vector>

namespace sandglass {

struct Home;
class Sandboxes;

// In Prometheus's text format.
std::string metrics_of(Home& home, Sandboxes& sandboxes);
// Why it would not start a sandbox now, whoever asked. Empty if it is healthy.
std::vector<std::string> health_problems(Home& home);

}  // namespace sandglass
