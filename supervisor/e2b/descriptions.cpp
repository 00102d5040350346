#include "supervisor/e2b/descriptions.hpp"

#include "supervisor/e2b/access.hpp"
#include "supervisor/e2b/options.hpp"
#include "supervisor/preview/links.hpp"

namespace sandglass::e2b {

std::string template_of(const SandboxRecord& record) {
  return record.image == default_image ? default_template : record.image;
}

std::string state_of(const SandboxRecord& record) { return std::string(name_of(record.progress.state)); }

StringMap metadata_of(const SandboxRecord& record) {
  auto labels = record.labels;
  labels.erase(wake_label);
  return labels;
}

NetworkDescription NetworkDescription::of(const SandboxRecord& record) {
  const auto& policy = record.progress.network;
  NetworkDescription network{.public_previews = record.public_ports && record.public_ports->all};
  if (policy.reach == Reach::listed) network.allow = policy.allow;
  if (policy.reach != Reach::internet) network.deny = {all_traffic};
  return network;
}

Description Description::for_use(const Call& call, SandboxRecord record) {
  Description description{std::move(record), preview_domain(call.home)};
  const auto& id = description.record.id;
  description.access_token = e2b::access_token(call.home, call.principal, id);
  if (!NetworkDescription::of(description.record).public_previews) {
    description.traffic_token = preview_token(call.home, call.principal, id, std::nullopt);
  }
  return description;
}

}  // namespace sandglass::e2b
