#include "supervisor/net/rules.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/text.hpp"
#include "common/wire/messages.hpp"

namespace sandglass {
namespace {

constexpr std::uint16_t https_port = 443;
constexpr std::uint16_t http_port = 80;

bool is_web_port(std::uint16_t port) { return port == https_port || port == http_port; }

std::vector<HostPattern> patterns_of(const std::vector<std::string>& entries) {
  std::vector<HostPattern> patterns;
  patterns.reserve(entries.size());
  for (const auto& entry : entries) patterns.push_back(HostPattern::parse(entry).value());
  return patterns;
}

bool covers(const HostPattern& pattern, const std::string& name, const std::optional<Address>& address) {
  return pattern.matches(lower_case(name)) || (address && pattern.matches(*address));
}

}  // namespace

EgressRules::EgressRules(const NetworkConfig& config, const NetworkPolicy& sandbox,
                         const std::optional<NetworkPolicy>& step, std::vector<Address> own_addresses)
    : layers_{{"sandbox", sandbox.reach, patterns_of(sandbox.allow)}},
      internal_(patterns_of(config.internal_hosts)),
      model_hosts_(patterns_of(config.model_hosts)),
      own_addresses_(std::move(own_addresses)) {
  if (step) layers_.push_back({"step", step->reach, patterns_of(step->allow)});
}

Refusal EgressRules::refuse_by_policy(const std::string& name, const std::optional<Address>& address) const {
  for (const auto& [owner, reach, allow] : layers_) {
    if (reach == Reach::none) return fmt::format("the {} has no network", owner);
    if (reach == Reach::listed &&
        std::ranges::none_of(allow, [&](const auto& entry) { return covers(entry, name, address); })) {
      return fmt::format("not on the {}'s allow-list", owner);
    }
  }
  return std::nullopt;
}

// With no `port`, for any.
bool EgressRules::is_internal(const std::string& name, const Address& address,
                              std::optional<std::uint16_t> port) const {
  return std::ranges::any_of(internal_, [&](const HostPattern& entry) {
    return covers(entry, name, address) && (!port || (entry.port() ? entry.port() == port : is_web_port(*port)));
  });
}

Refusal EgressRules::refuse_address(const Address& address) const {
  if (const auto kind = special_kind(address)) return fmt::format("a {} address", *kind);
  const auto is_it = [&](const Address& own) { return own == address || own == unwrapped(address); };
  if (std::ranges::any_of(own_addresses_, is_it)) return "an address of the host itself";
  return std::nullopt;
}

Refusal EgressRules::refuse_lookup(const std::string& name) const { return refuse_by_policy(name, std::nullopt); }

Refusal EgressRules::refuse_answer(const std::string& name, const Address& address) const {
  const auto refusal = is_internal(name, address, std::nullopt) ? std::nullopt : refuse_address(address);
  return refusal ? Refusal("it resolves to " + *refusal) : std::nullopt;
}

Refusal EgressRules::refuse(const Target& target) const {
  if (auto refusal = refuse_by_policy(target.name, target.address)) return refusal;
  if (!is_internal(target.name, target.address, target.port)) {
    if (auto refusal = refuse_address(target.address)) return refusal;
    if (!is_web_port(target.port)) return "only ports 443 and 80 are open";
  }
  if (target.user == agent_user && target.port != https_port) return "the user agent may use only port 443";
  return std::nullopt;
}

bool EgressRules::rests_on_name(const Target& target) const {
  return is_web_port(target.port) && refuse({target.user, "", target.address, target.port});
}

bool EgressRules::is_model_host(const std::string& name) const {
  return std::ranges::any_of(model_hosts_, [&](const HostPattern& entry) { return covers(entry, name, std::nullopt); });
}

}  // namespace sandglass
