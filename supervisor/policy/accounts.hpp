// What an account may do: its policy, inside its plan's caps.
#pragma once

#include "supervisor/spec/config.hpp"

namespace sandglass {

struct Terms {
  std::string plan_name;
  Plan plan;
  Policy policy;

  // The policy with the plan's caps applied.
  Policy in_force() const;
};

bool has_account(const Config& config, const std::string& account);
// Throws if there is no such account.
Terms terms_of(const Config& config, const std::string& account);

// These throw if the terms forbid it.
void check_user_allowed(const std::string& user, const Policy& policy, const std::string& pointer);
void check_steps_allowed(const SandboxSpec& spec, const Policy& policy);
void check_transfer(ByteSize size, const Policy& policy);
void check_queue_length(std::size_t length, const Policy& policy);

}  // namespace sandglass
