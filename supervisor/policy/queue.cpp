#include "supervisor/policy/queue.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <utility>

#include "supervisor/policy/accounts.hpp"
#include "supervisor/policy/placement.hpp"

namespace sandglass {
namespace {

using Reason = std::optional<std::string>;

Reason reason_to_stand_aside(const Waiter& waiter, const HostRoom& host, const Config& config, Timestamp now) {
  if (waiter.awaits_source) return "queued until its source is uploaded";
  // One that is further off than it was ever set means that the wall clock has gone back.
  if (waiter.not_before > now && waiter.not_before <= now + config.time.create_retry)
    return "queued for a second attempt at " + to_text(*waiter.not_before);
  if (waiter.lost_run)
    return fmt::format("queued until the lost run {0} is acknowledged (`sandglass ack {0}`)", *waiter.lost_run);
  // The rest were checked at submission, but config.yaml may have changed since.
  if (!has_account(config, waiter.account)) return "queued until its account is back in config.yaml";
  if (!serves_location(waiter.location, config)) return "queued for the location " + waiter.location;
  const auto too_large = reason_too_large(waiter.size, terms_of(config, waiter.account).plan, host, config.host);
  return too_large ? Reason("queued because " + *too_large) : std::nullopt;
}

Reason account_is_full(std::uint32_t running, const Terms& terms) {
  const auto cap = terms.in_force().concurrent;
  if (!cap || running < *cap) return std::nullopt;
  const auto setting = cap == terms.policy.concurrent
                           ? fmt::format("policy.concurrent is {}", *cap)
                           : fmt::format("the plan {} allows {} at once", terms.plan_name, *cap);
  return fmt::format("queued behind {} running sandbox{} ({})", running, running == 1 ? "" : "es", setting);
}

Reason host_is_full(ByteSize wanted, ByteSize taken, const HostRoom& host, const HostRules& rules) {
  if (host.free_disk < rules.keep_free_disk) {
    return fmt::format("queued until the host has {} of disk free (host.keep_free_disk)",
                       to_text(rules.keep_free_disk));
  }
  if (host.free_memory < rules.keep_free_memory) {
    return fmt::format("queued until the host has {} of memory free (host.keep_free_memory)",
                       to_text(rules.keep_free_memory));
  }
  const auto most = memory_for_guests(host, rules);
  if (taken.bytes + wanted.bytes <= most.bytes) return std::nullopt;
  return fmt::format("queued for memory: the host admits guests up to {} (host.overcommit is {})", to_text(most),
                     rules.overcommit);
}

}  // namespace

void Occupancy::add(const std::string& account, ByteSize guest_memory) {
  ++accounts[account].running;
  memory.bytes += guest_memory.bytes;
}

Admission admit(std::span<const Waiter> line, Occupancy occupancy, const HostRoom& host, const Config& config,
                Timestamp now) {
  Admission admission{.reasons = std::vector<std::string>(line.size())};
  std::map<std::string, std::deque<std::size_t>> lines;
  for (std::size_t place = 0; place < line.size(); ++place) {
    admission.reasons[place] = reason_to_stand_aside(line[place], host, config, now).value_or("");
    if (admission.reasons[place].empty()) lines[line[place].account].push_back(place);
  }
  const auto precedence = [&](const auto& entry) {
    const auto& share = occupancy.accounts[entry.first];
    return std::tuple(share.running, share.last_turn, entry.second.front());
  };
  Reason no_room;
  while (!lines.empty()) {
    const auto next = std::ranges::min_element(lines, {}, precedence);
    auto& [account, places] = *next;
    const auto memory = line[places.front()].size.memory;
    auto reason = account_is_full(occupancy.accounts[account].running, terms_of(config, account));
    if (!reason && !no_room) no_room = host_is_full(memory, occupancy.memory, host, config.host);
    if (!reason) reason = no_room;
    if (reason) {
      for (const auto place : std::exchange(places, {})) admission.reasons[place] = *reason;
    } else {
      admission.starting.push_back(places.front());
      places.pop_front();
      occupancy.add(account, memory);
      occupancy.accounts[account].last_turn = ++occupancy.turns;
    }
    if (places.empty()) lines.erase(next);
  }
  return admission;
}

std::optional<Ending> queue_deadline(const Waiter& waiter, const std::string& reason, const TimeRules& rules,
                                     Timestamp now) {
  if (now - waiter.created_at < rules.queue) return std::nullopt;
  return {{SandboxEnd::time_limit, Fault::limit,
           fmt::format("it did not start within {} (time.queue): {}", to_text(rules.queue), reason)}};
}

}  // namespace sandglass
