#include "supervisor/service/entrance.hpp"

#include <algorithm>

#include "common/base/text.hpp"
#include "supervisor/host/sha256.hpp"

namespace sandglass {
namespace {

constexpr auto ticket_life = 5min;
constexpr auto session_life = 12h;
constexpr std::size_t most_for_one_key = 64;

}  // namespace

void Entrance::drop_expired(Grants& grants) {
  std::erase_if(grants, [now = steady_now()](const auto& entry) { return entry.second.expires_at <= now; });
}

// A key that has too many loses its oldest.
std::string Entrance::add(Grants& grants, const Principal& who, Duration life) {
  drop_expired(grants);
  std::map<Instant, std::string> own;
  for (const auto& [digest, grant] : grants) {
    if (grant.who.key == who.key) own.emplace(grant.expires_at, digest);
  }
  if (own.size() >= most_for_one_key) grants.erase(own.begin()->second);
  auto secret = std::string(session_prefix) + random_id(40);
  grants.emplace(sha256_of(secret), Grant{who, steady_now() + life});
  return secret;
}

std::string Entrance::issue_ticket(const Principal& who) {
  const std::scoped_lock lock(mutex_);
  return add(tickets_, who, ticket_life);
}

std::string Entrance::open_session(std::string_view ticket) {
  const std::scoped_lock lock(mutex_);
  drop_expired(tickets_);
  const auto used = tickets_.extract(sha256_of(ticket));
  if (!used)
    throw Error(Code::unauthenticated, "this link has been used, or is too old; `sandglass ui` prints another");
  return add(sessions_, used.mapped().who, session_life);
}

Principal Entrance::holder_of(std::string_view session) {
  const std::scoped_lock lock(mutex_);
  const auto found = sessions_.find(sha256_of(session));
  if (found != sessions_.end() && found->second.expires_at > steady_now()) return found->second.who;
  throw Error(Code::unauthenticated, "this session has ended; `sandglass ui` prints a link to another");
}

void Entrance::close_session(std::string_view session) {
  const std::scoped_lock lock(mutex_);
  sessions_.erase(sha256_of(session));
}

bool Entrance::expects_visitor() {
  const std::scoped_lock lock(mutex_);
  drop_expired(tickets_);
  return !tickets_.empty();
}

}  // namespace sandglass
