// A preview is a port of a guest, at a host name of its own: PORT-ID.DOMAIN.
#pragma once

#include "supervisor/service/home.hpp"
#include "supervisor/spec/visits.hpp"

namespace sandglass {

// In a link's query, and then in the cookie that the link sets.
constexpr std::string_view preview_token_name = "sandglass_token";

// A sandbox with this label, or one that pauses when idle, is resumed by a visitor.
constexpr const char* wake_label = "sandglass.wake-on-traffic";

struct PreviewName {
  std::uint16_t port = 0;
  std::string sandbox;

  // Nothing if this Host header is not that of a preview.
  static std::optional<PreviewName> of(std::string_view host, const PreviewRules& rules);
};

// With its port, if that is not the usual one.
std::string preview_domain(Home& home);
// For one port, or for all of the sandbox's.
std::string preview_token(Home& home, const Principal& giver, const std::string& id, std::optional<std::uint16_t> port);
// Throws unless the token is good for this preview.
void check_preview_token(Home& home, std::string_view token, const PreviewName& name);
bool wakes_on_traffic(const SandboxRecord& sandbox);
// Throws if it has ended, or is paused and is to stay so.
void expect_reachable(const SandboxRecord& sandbox);
bool is_public(const SandboxRecord& sandbox, std::uint16_t port);
PreviewLink preview_link(Home& home, const Principal& giver, const SandboxRecord& sandbox, std::uint16_t port);

}  // namespace sandglass
