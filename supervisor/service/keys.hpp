// API keys. Only a key's SHA-256 is stored: with 192 random bits, it needs neither salt nor a slow hash.
#pragma once

#include "supervisor/service/home.hpp"

namespace sandglass {

// The only time that the secret is known.
Key create_key(Home& home, const KeyRequest& request, const Principal& who);
Key revoke_key(Home& home, const std::string& id, const Principal& who);

// Whoever has shown a credential. One without a key was let in by the operator.
struct Bearer {
  std::optional<Key> key;

  Principal principal() const { return key ? Principal{key->grant.account, key->grant.project, key->id} : Principal{}; }
};

// These throw unless the credential is in force. The secret is that of a key, or of a browser's session.
Bearer bearer_of(Home& home, std::string_view secret);
Bearer bearer_of_pass(Home& home, std::string_view pass, const std::string& subject);

// A token for one subject, such as a sandbox's port. It is not stored, and is good for as long as the giver's key.
std::string pass_for(Home& home, const Principal& giver, const std::string& subject);
// In a time that does not tell how much of a guess is right.
bool same_secret(std::string_view one, std::string_view other);

}  // namespace sandglass
