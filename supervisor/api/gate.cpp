#include "supervisor/api/gate.hpp"

#include <fmt/core.h>

#include "common/base/text.hpp"
#include "supervisor/policy/accounts.hpp"
#include "supervisor/service/keys.hpp"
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

void check_access(Access access, const Key& key) {
  if (access == Access::operator_only)
    throw Error(Code::forbidden, "only the operator may do this, on the supervisor's own host");
  if (access == Access::account_key && key.grant.project)
    throw Error(Code::forbidden, "a project's key may not do this; use the account's");
}

}  // namespace

std::optional<Principal> Gate::admit(Exchange& exchange, const Endpoint& endpoint) {
  const auto key = authenticate(exchange);
  const auto config = home_.settings.current();
  if (!count(exchange, key, bucket_of(endpoint.method, endpoint.pattern), config->rates)) return std::nullopt;
  terms_of(*config, key.grant.account);  // Throws if the operator has removed it.
  check_access(endpoint.access, key);
  return Principal{key.grant.account, key.grant.project, key.id};
}

Key Gate::authenticate(Exchange& exchange) {
  constexpr std::string_view scheme = "bearer ";
  const auto header = exchange.header("Authorization");
  exchange.set_header("WWW-Authenticate", "Bearer");
  if (!lower_case(header).starts_with(scheme)) {
    throw Error(Code::unauthenticated,
                R"(a key is needed; set SANDGLASS_API_KEY, or send "Authorization: Bearer KEY")");
  }
  auto key = key_with_secret(home_, trim(std::string_view(header).substr(scheme.size())));
  exchange.set_header("WWW-Authenticate", "");
  return key;
}

bool Gate::count(Exchange& exchange, const Key& key, Bucket bucket, const Rates& rates) {
  std::unique_lock lock(mutex_);
  const auto now = wall_now();
  const auto allowance = counter_.count(key, bucket, rates, now);
  lock.unlock();
  exchange.set_header("X-RateLimit-Limit", std::to_string(allowance.limit));
  exchange.set_header("X-RateLimit-Remaining", std::to_string(allowance.remaining));
  exchange.set_header("X-RateLimit-Reset", std::to_string(allowance.reset.time_since_epoch() / 1s));
  exchange.set_header("X-RateLimit-Bucket", std::string(name_of(bucket)));
  if (allowance.granted) return true;
  const auto wait = std::chrono::ceil<std::chrono::seconds>(allowance.reset - now);
  const Error error(Code::rate_limit_exceeded,
                    fmt::format("the limit of {} {} requests a minute is reached; it is lifted in {}s", allowance.limit,
                                name_of(bucket), wait.count()));
  exchange.set_header("Retry-After", std::to_string(wait.count()));
  exchange.reply(http_status(error.code()), json_type,
                 encode(RateFailure{Failure::of(error), bucket, allowance.limit, wait}, Encoding::json));
  return false;
}

}  // namespace sandglass
