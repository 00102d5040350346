#include "supervisor/cli/network_options.hpp"

#include "common/base/text.hpp"

namespace sandglass {

void NetworkOptions::declare(Arguments& arguments) {
  arguments.optional("--network", mode_, "none, or default: public addresses on ports 443 and 80");
  arguments.repeated("--allow", allow_, "Allow only this domain, *.domain or CIDR");
}

std::optional<NetworkPolicy> NetworkOptions::policy() const {
  if (mode_ && !allow_.empty()) throw Error(Code::invalid_argument, "give either --network or --allow");
  if (mode_) {
    const auto word = lower_case(*mode_);
    if (word == "none" || word == "default") return NetworkPolicy{word == "none" ? Reach::none : Reach::internet};
    throw Error(Code::invalid_argument,
                "--network: " + in_quotes(*mode_) + " is neither none nor default; or use --allow");
  }
  if (allow_.empty()) return std::nullopt;
  NetworkPolicy policy{Reach::listed};
  for (const auto& list : allow_) {
    for (const auto entry : split(list, ',')) policy.allow.emplace_back(trim(entry));
  }
  check_network(policy, "");
  return policy;
}

}  // namespace sandglass
