#include "supervisor/keeper/variables.hpp"

#include <algorithm>

namespace sandglass {

Variables::Variables(const Orders& orders, bool has_own_certificates) {
  const auto& spec = orders.spec;
  const auto add = [this](const Variable& variable) {
    std::erase_if(all, [&](const Variable& old) { return old.name == variable.name && old.users == variable.users; });
    all.push_back(variable);
  };
  // These tools would otherwise trust only the certificates that they bring.
  for (const char* name : {"NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "SSL_CERT_FILE"}) {
    if (has_own_certificates) add({name, ca_bundle_path});
  }
  for (const char* name : {"npm_config_prefer_offline", "SANDGLASS_CACHE"}) {
    if (spec.keeping.cache) add({name, "true", {runner_user}});
  }
  if (orders.heritage) {
    std::ranges::for_each(orders.heritage->variables, add);
    declared = orders.heritage->declared;
  }
  for (const auto& [name, value] : spec.env) add({name, value});
  for (const auto& [name, value] : spec.runner_env) add({name, value, {runner_user}});
  for (const auto& [name, value] : spec.agent_env) add({name, value, {agent_user}});
  for (const auto& [name, users] : spec.secrets) add({name, orders.secret_values.at(name), users});
  for (const auto& [name, value] : orders.secret_values) declared.push_back(value);
}

void Variables::add_secret(const Variable& secret) {
  if (std::ranges::count(declared, secret.value) == 0) declared.push_back(secret.value);
  std::erase_if(all, [&](const Variable& old) { return old.name == secret.name; });
  all.push_back(secret);
}

std::vector<std::string> values_to_hide(const Orders& orders) {
  auto values = values_to_hide(orders.spec, orders.secret_values);
  if (orders.heritage) std::ranges::copy(orders.heritage->hidden, std::back_inserter(values));
  return values;
}

}  // namespace sandglass
