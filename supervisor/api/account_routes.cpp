#include "supervisor/api/call.hpp"
#include "supervisor/api/routes.hpp"
#include "supervisor/policy/metering.hpp"
#include "supervisor/service/keys.hpp"

namespace sandglass {
namespace {

// The caller's scope, narrowed by the query.
Scope scope_in(const Call& call) {
  const auto narrowed = [&](const std::optional<std::string>& own, const char* name) {
    const auto asked = call.exchange.query(name);
    if (own && asked && own != asked) throw Error(Code::forbidden, std::string("this key is for another ") + name);
    return own ? own : asked;
  };
  const auto own = call.principal.scope();
  return {narrowed(own.account, "account"), narrowed(own.project, "project")};
}

std::string month_in(const Call& call) {
  const auto month = call.exchange.query("month");
  if (!month) return {};
  const bool has_shape = month->size() == 7 && (*month)[4] == '-' && parse_integer<unsigned>(month->substr(0, 4));
  if (has_shape && std::chrono::month(parse_integer<unsigned>(month->substr(5)).value_or(0)).ok()) return *month;
  throw Error(Code::invalid_argument, in_quotes(*month) + " is not a month; write one such as 2027-01");
}

void limits(const Call& call) {
  const auto config = call.home.fresh_config(call.principal);
  const auto account = scope_in(call).account.value_or(local_account);
  const auto terms = terms_of(*config, account);
  const bool is_owner = call.principal.is_operator() && account == local_account;
  call.reply(Limits{.account = account,
                    .plan = terms.plan_name,
                    .plan_caps = terms.plan,
                    .policy = terms.in_force(),
                    .spent = call.home.spent(account, wall_now()),
                    .currency = config->currency,
                    .location = config->location,
                    .default_class = config->default_class,
                    .classes = class_offers(*config, terms.plan, call.home.room(config->host)),
                    .custom = config->custom,
                    .prices = config->prices,
                    .rates = is_owner ? std::nullopt : std::optional(config->rates),
                    .time = config->time,
                    .bundle = config->bundle,
                    .log = config->log,
                    .retention = config->retention});
}

void usage(const Call& call) {
  const auto days = call.home.store.usage(scope_in(call), month_in(call), wall_now());
  call.reply(UsageReport{call.sandboxes.config()->currency, by_month(days)});
}

void audit(const Call& call) {
  call.reply(call.home.store.audit_log(scope_in(call), call.query<std::int64_t>("before"), call.page_size()));
}

void add_key(const Call& call) {
  call.exchange.set_header("Cache-Control", "no-store");
  call.reply(create_key(call.home, call.body<KeyRequest>(), call.principal), 201);
}

void list_keys(const Call& call) { call.reply(call.home.store.keys()); }

void revoke(const Call& call) { call.reply(revoke_key(call.home, call.exchange.parameter("key"), call.principal)); }

}  // namespace

std::vector<Endpoint> account_endpoints() {
  return {
      {"GET", "/v1/limits", limits, {"account"}},
      {"GET", "/v1/usage", usage, {"account", "project", "month"}},
      {"GET", "/v1/audit", audit, {"account", "project", "before", "limit"}, Access::account_key},
      {"POST", "/v1/keys", add_key, {}, Access::operator_only},
      {"GET", "/v1/keys", list_keys, {}, Access::operator_only},
      {"DELETE", "/v1/keys/{key}", revoke, {}, Access::operator_only},
  };
}

}  // namespace sandglass
