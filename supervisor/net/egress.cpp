#include "supervisor/net/egress.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "common/base/text.hpp"
#include "supervisor/keeper/protocol.hpp"
#include "supervisor/net/lookup.hpp"
#include "supervisor/net/upstream.hpp"

namespace sandglass {
namespace {

constexpr std::uint64_t logged_connections = 20'000;
constexpr std::uint64_t logged_denials = 2'000;
// A denial that repeats one of these is counted with it.
constexpr std::size_t max_recent_denials = 32;
constexpr std::size_t denials_in_summary = 3;

}  // namespace

Egress::Egress(Loop& loop, const NetworkConfig& config, NetworkPolicy policy, int directory, const Redactor& redactor)
    : loop_(loop),
      config_(config),
      policy_(std::move(policy)),
      directory_(directory),
      redactor_(redactor),
      resolver_(loop),
      connections_log_(directory, keeper_file::connections, logged_connections),
      denials_log_(directory, keeper_file::denials, logged_denials),
      log_timer_(loop) {}

std::shared_ptr<Stream> Egress::accept(std::string_view request) {
  auto opening = decode<Opening>(request);
  if (opening.connection) return std::make_shared<Upstream>(*this, *opening.connection);
  if (opening.lookup) return std::make_shared<Lookup>(*this, *opening.lookup);
  violation("the agent opened a stream of an unknown kind");
}

// Made again now and then, because the host's addresses can change.
const EgressRules& Egress::rules() {
  if (!rules_ || elapsed_since(rules_made_at_) > 1s) {
    rules_.emplace(config_, policy_, step_policy_, own_addresses());
    rules_made_at_ = steady_now();
  }
  return *rules_;
}

void Egress::set_policy(NetworkPolicy policy) {
  policy_ = std::move(policy);
  review_connections();
}

void Egress::set_step_policy(std::optional<NetworkPolicy> policy) {
  step_policy_ = std::move(policy);
  review_connections();
}

void Egress::end_setup() {
  setup_over_ = true;
  review_connections();
}

void Egress::review_connections() {
  rules_.reset();
  for (auto* connection : std::set(connections_)) connection->review();
}

// Masked first, since a secret is not found in another case.
std::string Egress::shown(const std::string& name) const { return lower_case(printable(redactor_(name))); }

void Egress::deny(const Target& target, const std::string& rule) {
  EgressEntry entry{.time = wall_now(),
                    .host = target.name.empty() ? target.address.text() : shown(target.name),
                    .rule = rule,
                    .count = 1};
  if (!target.user.empty()) entry.user = target.user;
  if (target.port != 0) entry.port = target.port;
  const auto key = [](const EgressEntry& each) { return std::tie(each.host, each.port, each.user, each.rule); };
  const auto same =
      std::ranges::find_if(recent_denials_, [&](const Denial& each) { return key(each.entry) == key(entry); });
  if (same != recent_denials_.end()) {
    ++*same->entry.count;
    same->last_count = ++denial_count_;
    denials_log_.update(same->number, same->entry);
    return;
  }
  if (recent_denials_.size() == max_recent_denials) recent_denials_.pop_front();
  recent_denials_.push_back({denials_log_.add(entry), entry, ++denial_count_});
}

std::optional<std::string> Egress::denials_since(std::uint64_t mark) const {
  std::vector<std::string> parts;
  for (const auto& [number, entry, last_count] : recent_denials_) {
    if (last_count > mark)
      parts.push_back(
          fmt::format("{}{} ({})", entry.host, entry.port ? fmt::format(":{}", *entry.port) : "", *entry.rule));
  }
  if (parts.empty()) return std::nullopt;
  const bool more = parts.size() > denials_in_summary;
  return "the network denied " + join(std::span(parts).first(more ? denials_in_summary : parts.size()), ", ") +
         (more ? ", and more" : "");
}

void Egress::note_contact(const std::string& name) {
  if (!setup_over_ || reached_outside_ || rules().is_model_host(name)) return;
  check(::fsync(open_file(keeper_file::reached_outside, O_WRONLY | O_CREAT, 0600, directory_).get()),
        "record a connection");
  check(::fsync(directory_), "record a connection");
  reached_outside_ = true;
}

void Egress::keep_log_fresh() {
  if (log_timer_.pending() || connections_.empty()) return;
  log_timer_.start(1s, [this] {
    for (auto* connection : connections_) connection->update_log();
    keep_log_fresh();
  });
}

}  // namespace sandglass
