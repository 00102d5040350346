#include "supervisor/policy/accounts.hpp"

#include <fmt/core.h>

#include "common/base/text.hpp"

namespace sandglass {

Policy Terms::in_force() const {
  auto capped = policy;
  capped.longest_run = std::min(policy.longest_run, plan.longest_run.value_or(policy.longest_run));
  if (plan.concurrent) capped.concurrent = std::min(*plan.concurrent, policy.concurrent.value_or(UINT32_MAX));
  return capped;
}

bool has_account(const Config& config, const std::string& account) {
  return account == local_account || config.accounts.contains(account);
}

Terms terms_of(const Config& config, const std::string& account) {
  if (!has_account(config, account)) {
    throw Error(Code::forbidden, "there is no account " + in_quotes(account) + R"( under "accounts" in config.yaml)");
  }
  const auto [plan, policy] =
      account == local_account ? Account{config.plan, config.policy} : config.accounts.at(account);
  return {plan, config.plans.at(plan), policy};
}

void check_user_allowed(const std::string& user, const Policy& policy, const std::string& pointer) {
  if (!is_root(user) || policy.allow_root) return;
  throw Error(Code::forbidden, "the policy does not allow root (policy.allow_root in config.yaml)", pointer);
}

void check_steps_allowed(const SandboxSpec& spec, const Policy& policy) {
  for (const auto& [pointer, steps] : step_lists(spec)) {
    if (policy.steps && steps != &spec.setup && steps->size() > *policy.steps) {
      throw Error(Code::resources_exceed_limit,
                  fmt::format("the run has {} steps (policy.steps is {})", steps->size(), *policy.steps), pointer);
    }
    for (std::size_t i = 0; i < steps->size(); ++i) {
      check_user_allowed((*steps)[i].user.value_or(""), policy, fmt::format("{}/{}/user", pointer, i));
    }
  }
}

void check_transfer(ByteSize size, const Policy& policy) {
  if (size <= policy.largest_transfer.value_or(size)) return;
  throw Error(Code::payload_too_large,
              fmt::format("a transfer may be at most {} (policy.largest_transfer)", to_text(*policy.largest_transfer)));
}

void check_queue_length(std::size_t length, const Policy& policy) {
  if (length <= policy.queued) return;
  throw Error(Code::concurrent_limit,
              fmt::format("that would make {} queued sandboxes (policy.queued is {}); wait for some to start", length,
                          policy.queued));
}

}  // namespace sandglass
