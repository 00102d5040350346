#pragma once

#include <array>

namespace sandglass {

// The variables that tell a build or an import how to reach the network and its registries. They pass from the command
// that starts a supervisor, to that supervisor, and on to the builder.
constexpr auto download_settings =
    std::to_array({"http_proxy", "https_proxy", "no_proxy", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "SSL_CERT_FILE",
                   "CONDARC", "CONTAINERS_REGISTRIES_CONF", "REGISTRY_AUTH_FILE", "NPM_CONFIG_REGISTRY"});

}  // namespace sandglass
