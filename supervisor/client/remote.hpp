// A supervisor on another host, as SANDGLASS_URL and SANDGLASS_API_KEY describe it.
#pragma once

#include "supervisor/client/http_client.hpp"

namespace sandglass {

bool is_remote();
// Nothing if SANDGLASS_URL is not set. Throws if it is wrong, or would send the key in the clear beyond loopback.
std::optional<HttpClient> remote_client();

}  // namespace sandglass
