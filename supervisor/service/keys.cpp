#include "supervisor/service/keys.hpp"

#include <algorithm>

#include "common/base/text.hpp"
#include "supervisor/host/sha256.hpp"
#include "supervisor/policy/accounts.hpp"

namespace sandglass {
namespace {

void audit(Store& store, const char* action, const Key& key, const Principal& who) {
  store.audit({action, who.name(), key.grant.account, key.grant.project, key.id});
}

}  // namespace

Key create_key(Home& home, const KeyRequest& request, const Principal& who) {
  terms_of(*home.fresh_config(who), request.account);
  if (request.project) check_spec({.project = *request.project});
  if (request.name) check_identifier(*request.name, "/name");
  if (request.rate == 0U) throw Error(Code::invalid_argument, "a rate must be at least 1 request a minute", "/rate");
  Key key{random_id(10), request, wall_now()};
  const auto secret = "sg_" + random_id(40);
  home.store.transaction(Durability::power_cut, [&] {
    home.store.add_key(key, sha256_of(secret));
    audit(home.store, "key.create", key, who);
  });
  key.secret = secret;
  return key;
}

Key revoke_key(Home& home, const std::string& id, const Principal& who) {
  auto keys = home.store.keys();
  const auto key = std::ranges::find(keys, id, &Key::id);
  // What was given is not shown, since it may be the key itself.
  if (key == keys.end()) throw Error(Code::not_found, "no key has that id; `sandglass key ls` lists them");
  if (key->revoked_at) return *key;
  key->revoked_at = wall_now();
  home.store.transaction(Durability::power_cut, [&] {
    home.store.update_key(*key);
    audit(home.store, "key.revoke", *key, who);
  });
  return *key;
}

Key key_with_secret(Home& home, std::string_view secret) {
  const auto key = home.store.key_with_digest(sha256_of(secret));
  if (key && !key->revoked_at) return *key;
  throw Error(Code::unauthenticated,
              std::string(key ? "this key has been revoked" : "this key is unknown") + "; ask the operator for one");
}

}  // namespace sandglass
