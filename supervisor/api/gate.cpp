#include "supervisor/api/gate.hpp"

#include <fmt/core.h>

#include "common/base/text.hpp"
#include "supervisor/policy/accounts.hpp"
#include "supervisor/spec/requests.hpp"

namespace sandglass {
namespace {

struct RateFailure {
  Failure failure;
  Bucket bucket;
  std::uint32_t limit;
  std::chrono::seconds retry_after;

  void fields(auto& field) {
    failure.fields(field);
    field("bucket", bucket);
    field("limit", limit);
    field("retryAfter", retry_after.count());
  }
};

struct RateExceeded : Error {
  RateExceeded(const Error& error, RateFailure whole) : Error(error), body(std::move(whole)) {}

  RateFailure body;
};

void check_access(Access access, const Principal& who) {
  if (access == Access::operator_only)
    throw Error(Code::forbidden, "only the operator may do this, on the supervisor's own host");
  if (access == Access::account_key && who.project)
    throw Error(Code::forbidden, "a project's key may not do this; use the account's");
}

}  // namespace

std::optional<Principal> Gate::admit(Exchange& exchange, const Endpoint& endpoint) {
  try {
    auto who = admit(exchange, authenticate(exchange), bucket_of(endpoint.method, endpoint.pattern));
    check_access(endpoint.access, who);
    return who;
  } catch (const RateExceeded& error) {
    exchange.reply(http_status(error.code()), json_type, encode(error.body, Encoding::json));
    return std::nullopt;
  }
}

Principal Gate::admit(Exchange& exchange, const Bearer& bearer, Bucket bucket) {
  const auto config = home_.settings.current();
  if (bearer.key) {
    count(exchange, *bearer.key, bucket, config->rates);
    terms_of(*config, bearer.key->grant.account);  // Throws if the operator has removed it.
  }
  return bearer.principal();
}

Bearer Gate::authenticate(Exchange& exchange) {
  constexpr std::string_view scheme = "bearer ";
  const auto header = exchange.header("Authorization");
  exchange.set_header("WWW-Authenticate", "Bearer");
  if (!lower_case(header).starts_with(scheme)) {
    throw Error(Code::unauthenticated,
                R"(a key is needed; set SANDGLASS_API_KEY, or send "Authorization: Bearer KEY")");
  }
  auto bearer = bearer_of(home_, trim(std::string_view(header).substr(scheme.size())));
  exchange.set_header("WWW-Authenticate", "");
  return bearer;
}

void Gate::count(Exchange& exchange, const Key& key, Bucket bucket, const Rates& rates) {
  std::unique_lock lock(mutex_);
  const auto now = wall_now();
  const auto allowance = counter_.count(key, bucket, rates, now);
  lock.unlock();
  exchange.set_header("X-RateLimit-Limit", std::to_string(allowance.limit));
  exchange.set_header("X-RateLimit-Remaining", std::to_string(allowance.remaining));
  exchange.set_header("X-RateLimit-Reset", std::to_string(allowance.reset.time_since_epoch() / 1s));
  exchange.set_header("X-RateLimit-Bucket", std::string(name_of(bucket)));
  if (allowance.granted) return;
  const auto wait = std::chrono::ceil<std::chrono::seconds>(allowance.reset - now);
  const Error error(Code::rate_limit_exceeded,
                    fmt::format("the limit of {} {} requests a minute is reached; it is lifted in {}s", allowance.limit,
                                name_of(bucket), wait.count()));
  exchange.set_header("Retry-After", std::to_string(wait.count()));
  throw RateExceeded(error, {Failure::of(error), bucket, allowance.limit, wait});
}

}  // namespace sandglass
