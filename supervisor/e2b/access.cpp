#include "supervisor/e2b/access.hpp"

#include <fmt/core.h>
#include <openssl/sha.h>

#include <climits>

#include "supervisor/e2b/rpc.hpp"
#include "supervisor/spec/captured.hpp"

namespace sandglass::e2b {
namespace {

std::string subject_of(const std::string& id) { return "e2b " + id; }

std::string signature_of(const std::string& text) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(),
         reinterpret_cast<unsigned char*>(digest.data()));
  const auto padded = to_base64(digest);
  return "v1_" + padded.substr(0, padded.find('='));
}

// A signed URL does not name its sandbox, so the token of each that lives is tried, for each key that can reach it.
Visitor signer_of(const Call& call, const std::string& signature, const char* operation) {
  const auto& exchange = call.exchange;
  const auto expiry = call.query<std::int64_t>("signature_expiration");
  if (expiry && *expiry < wall_now().time_since_epoch() / 1s) {
    throw Error(Code::unauthenticated, "the signature is already expired");
  }
  const auto before =
      fmt::format("{}:{}:{}:", exchange.query("path").value_or(""), operation, exchange.query("username").value_or(""));
  const auto after = expiry ? fmt::format(":{}", *expiry) : "";
  const auto records = call.sandboxes.list({.limit = UINT32_MAX});
  for (const auto& key : call.home.store.keys()) {
    const auto who = Bearer{key}.principal();
    for (const auto& record : records) {
      if (key.revoked_at || !who.scope().covers(record)) continue;
      const auto text = fmt::format("{}{}{}", before, access_token(call.home, who, record.id), after);
      if (same_secret(signature, signature_of(text))) return {record.id, {key}};
    }
  }
  throw Error(Code::unauthenticated, "invalid signature, or its sandbox has ended");
}

bool has_default_user(const Call& call) {
  try {
    const ToolCall probe(call.sandbox(), {Tool::stat, "/"}, default_user, call.caller());
    return true;
  } catch (const Error& error) {
    if (error.code() != Code::unknown_user) throw;
    return false;
  }
}

// Asking the guest costs as much as a command, so its answer is remembered.
std::string usual_user(const Call& call) {
  constexpr std::size_t most_remembered = 10'000;
  static std::mutex mutex;
  static StringMap by_sandbox;
  const auto record = call.sandbox()->record();
  if (record.image == default_image) return default_user;
  std::unique_lock lock(mutex);
  if (const auto known = by_sandbox.find(record.id); known != by_sandbox.end()) return known->second;
  lock.unlock();
  const char* user = has_default_user(call) ? default_user : agent_user;
  lock.lock();
  if (by_sandbox.size() == most_remembered) by_sandbox.clear();
  return by_sandbox[record.id] = user;
}

}  // namespace

std::string access_token(Home& home, const Principal& who, const std::string& id) {
  return pass_for(home, who, subject_of(id));
}

Visitor visitor_of(const Call& call, const Endpoint& endpoint) {
  const auto signature = call.exchange.query("signature");
  if (signature && endpoint.pattern == std::string_view("/files")) {
    return signer_of(call, *signature, endpoint.method == std::string_view("GET") ? "read" : "write");
  }
  const auto id = call.exchange.header("E2b-Sandbox-Id");
  return {id, bearer_of_pass(call.home, call.exchange.header("X-Access-Token"), subject_of(id))};
}

std::string user_of(const Call& call) {
  constexpr std::string_view scheme = "Basic ";
  auto user = call.exchange.query("username").value_or("");
  const auto header = call.exchange.header("Authorization");
  // A signature covers the user in the query, and no header.
  if (user.empty() && header.starts_with(scheme) && !call.exchange.query("signature")) {
    const auto credentials = from_base64(header.substr(scheme.size()));
    user = credentials.substr(0, credentials.find(':'));
  }
  if (user.empty()) user = usual_user(call);
  check_user_allowed(user, call.policy(), "");
  return user;
}

std::string guest_path(const std::string& path) {
  if (path.size() >= PATH_MAX || path.find('\0') != std::string::npos) {
    throw Error(Code::invalid_argument, "a path has no NUL, and is under 4096 bytes");
  }
  if (path.empty() || path == "~") return ".";
  return path.starts_with("~/") ? "." + path.substr(1) : path;
}

}  // namespace sandglass::e2b
