// API keys. Only a key's SHA-256 is stored: with 200 random bits, it needs neither salt nor a slow hash.
#pragma once

#include "supervisor/service/home.hpp"

namespace sandglass {

// The only time that the secret is known.
Key create_key(Home& home, const KeyRequest& request, const Principal& who);
Key revoke_key(Home& home, const std::string& id, const Principal& who);
// Throws unless it is a key in force.
Key key_with_secret(Home& home, std::string_view secret);

}  // namespace sandglass
