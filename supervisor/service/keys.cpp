#include "supervisor/service/keys.hpp"

#include <openssl/crypto.h>
#include <openssl/hmac.h>

#include <algorithm>

#include "common/base/files.hpp"
#include "common/base/text.hpp"
#include "supervisor/host/sha256.hpp"
#include "supervisor/policy/accounts.hpp"

namespace sandglass {
namespace {

constexpr std::string_view key_prefix = "sg_";
// Older E2B SDKs take only this prefix and hexadecimal digits, so it may stand in for ours.
constexpr std::string_view e2b_prefix = "e2b_";

Bearer in_force(const std::optional<Key>& key) {
  if (key && !key->revoked_at) return {key};
  throw Error(Code::unauthenticated,
              std::string(key ? "this key has been revoked" : "this key is unknown") + "; ask the operator for one");
}

Bearer bearer_with_id(Home& home, const std::optional<std::string>& id) {
  return id ? in_force(home.store.key_with_id(*id)) : Bearer{};
}

// The file, version 1, is 32 random bytes. One that a power cut has left short is replaced.
std::string signing_key(const Home& home) {
  constexpr std::size_t size = 32;
  static std::mutex one_maker;
  const std::scoped_lock lock(one_maker);
  const auto path = home.path + "/signing-key.1";
  auto key = read_file_if_present(path).value_or("");
  if (key.size() != size) replace_file(path, key = random_bytes(size));
  return key;
}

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
  const auto secret = std::string(key_prefix) + to_hex(random_bytes(24));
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

Bearer bearer_of(Home& home, std::string_view secret) {
  if (secret.starts_with(Entrance::session_prefix)) return bearer_with_id(home, home.entrance.holder_of(secret).key);
  std::string own(secret);
  if (own.starts_with(e2b_prefix)) own.replace(0, e2b_prefix.size(), key_prefix);
  return in_force(home.store.key_with_digest(sha256_of(own)));
}

Bearer bearer_of_pass(Home& home, std::string_view pass, const std::string& subject) {
  const auto id = std::string(pass.substr(0, pass.find('-')));
  const Principal giver{.key = id.empty() ? std::nullopt : std::optional(id)};
  if (same_secret(pass, pass_for(home, giver, subject))) return bearer_with_id(home, giver.key);
  throw Error(Code::unauthenticated, "the access token is missing, or is not the one for this");
}

std::string pass_for(Home& home, const Principal& giver, const std::string& subject) {
  const auto key = signing_key(home);
  const auto start = giver.key.value_or("") + "-";
  const auto message = start + subject;
  std::string digest(32, '\0');
  const auto* made = HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()),
                          reinterpret_cast<const unsigned char*>(message.data()), message.size(),
                          reinterpret_cast<unsigned char*>(digest.data()), nullptr);
  if (made == nullptr) throw Error(Code::internal, "OpenSSL could not sign a token");
  return start + to_hex(digest.substr(0, 20));
}

bool same_secret(std::string_view one, std::string_view other) {
  return one.size() == other.size() && CRYPTO_memcmp(one.data(), other.data(), one.size()) == 0;
}

}  // namespace sandglass
