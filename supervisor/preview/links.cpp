#include "supervisor/preview/links.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/text.hpp"
#include "supervisor/policy/accounts.hpp"
#include "supervisor/service/keys.hpp"

namespace sandglass {
namespace {

// Browsers take every name beneath it for loopback.
constexpr const char* local_domain = "localhost";

std::string subject_of(const std::string& id, std::optional<std::uint16_t> port) {
  return fmt::format("preview {} {}", id, port.value_or(0));
}

std::string without_port(std::string_view host) { return lower_case(host.substr(0, host.find(':'))); }

}  // namespace

std::optional<PreviewName> PreviewName::of(std::string_view host, const PreviewRules& rules) {
  const auto name = without_port(host);
  const auto dot = name.find('.');
  const auto dash = name.find('-');
  if (dot == std::string::npos || dash > dot) return std::nullopt;
  if (name.substr(dot + 1) != without_port(rules.domain.value_or(local_domain))) return std::nullopt;
  const auto port = parse_integer<std::uint16_t>(name.substr(0, dash)).value_or(0);
  return port == 0 ? std::nullopt : std::optional(PreviewName{port, name.substr(dash + 1, dot - dash - 1)});
}

std::string preview_domain(Home& home) {
  const auto domain = home.settings.current()->previews.domain;
  return domain ? *domain : fmt::format("{}:{}", local_domain, home.entrance.local_place().port);
}

std::string preview_token(Home& home, const Principal& giver, const std::string& id,
                          std::optional<std::uint16_t> port) {
  return pass_for(home, giver, subject_of(id, port));
}

void check_preview_token(Home& home, std::string_view token, const PreviewName& name) {
  const auto bearer = [&] {
    try {
      return bearer_of_pass(home, token, subject_of(name.sandbox, name.port));
    } catch (const Error&) {
      return bearer_of_pass(home, token, subject_of(name.sandbox, std::nullopt));
    }
  }();
  terms_of(*home.settings.current(), bearer.principal().account);  // Throws if the operator has removed it.
}

bool wakes_on_traffic(const SandboxRecord& sandbox) {
  return sandbox.idle_pause || sandbox.labels.contains(wake_label);
}

void expect_reachable(const SandboxRecord& sandbox) {
  if (sandbox.ended()) throw sandbox_ended(sandbox.progress);
  if (sandbox.paused() && !wakes_on_traffic(sandbox)) throw Error(Code::sandbox_ended, "it is paused; resume it first");
}

bool is_public(const SandboxRecord& sandbox, std::uint16_t port) {
  const auto& ports = sandbox.public_ports;
  return ports && (ports->all || std::ranges::count(ports->listed, port) > 0);
}

PreviewLink preview_link(Home& home, const Principal& giver, const SandboxRecord& sandbox, std::uint16_t port) {
  const char* scheme = home.settings.current()->previews.domain ? "https" : "http";
  const auto url = fmt::format("{}://{}-{}.{}/", scheme, port, sandbox.id, preview_domain(home));
  if (is_public(sandbox, port)) return {url, true};
  const auto token = preview_token(home, giver, sandbox.id, port);
  return {fmt::format("{}?{}={}", url, preview_token_name, token), false, token};
}

}  // namespace sandglass
