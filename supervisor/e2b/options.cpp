#include "supervisor/e2b/options.hpp"

#include <algorithm>

#include "supervisor/e2b/access.hpp"
#include "supervisor/net/address.hpp"
#include "supervisor/preview/links.hpp"

namespace sandglass::e2b {

// At E2B, what is allowed outranks what is denied, and the rest is open.
NetworkPolicy NetworkOptions::policy() const {
  const bool denies_all = !internet || std::ranges::count(deny, all_traffic) > 0;
  if (!denies_all && !deny.empty()) {
    throw Error(Code::invalid_argument,
                "Sandglass cannot deny single addresses; deny ALL_TRAFFIC, and name what is allowed in allowOut");
  }
  const auto is_address = [](const std::string& entry) {
    return Address::parse(entry.substr(0, entry.find('/'))).has_value();
  };
  if (!denies_all && !std::ranges::all_of(allow, is_address)) {
    throw Error(Code::invalid_argument, "domains in allowOut need ALL_TRAFFIC in denyOut, or they restrict nothing");
  }
  if (!denies_all || std::ranges::count(allow, all_traffic) > 0) return {};
  return {allow.empty() ? Reach::none : Reach::listed, allow};
}

CreateRequest CreateOptions::request() const {
  if (!pause_keeps_memory)
    throw Error(Code::invalid_argument, "Sandglass does not support keepMemory: false at the timeout");
  auto labels = metadata;
  if (resume_on_use.enabled) labels[wake_label] = "";
  auto reach = network;
  reach.internet = reach.internet && internet;
  return {.spec = {.image = template_id == default_template ? default_image : template_id,
                   .timeout = timeout,
                   .env = env,
                   .network = reach.policy(),
                   .labels = labels,
                   .keeping = {.pause_at_limit = pause_at_timeout}},
          .queue = false};
}

}  // namespace sandglass::e2b
