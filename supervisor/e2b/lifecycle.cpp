#include "supervisor/e2b/lifecycle.hpp"

#include <algorithm>

#include "supervisor/e2b/options.hpp"
#include "supervisor/e2b/routes.hpp"
#include "supervisor/http/http_target.hpp"
#include "supervisor/preview/links.hpp"
#include "supervisor/service/adjustments.hpp"
#include "supervisor/service/observations.hpp"

namespace sandglass::e2b {
namespace {

struct Metric {
  UsageSample sample;
  std::uint32_t cores;

  void fields(auto& field) {
    field("timestamp", sample.time);
    field("timestampUnix", sample.time.time_since_epoch() / 1s);
    field("cpuCount", cores);
    field("cpuUsedPct", sample.usage.cpu_percent);
    field("memUsed", sample.usage.memory_used);
    field("memTotal", sample.usage.memory_total);
    field("diskUsed", sample.usage.disk_used);
    field("diskTotal", sample.usage.disk_total);
  }
};

void create(const Call& call) {
  const auto options = call.body<CreateOptions>();
  auto request = options.request();
  const auto& name = options.template_id;
  const auto& who = call.principal;
  // find_snapshot still checks whose it is.
  if (name != default_template &&
      (call.home.store.snapshot(name) || call.home.store.snapshot_named({who.account, who.project}, name))) {
    request.spec.image = SandboxSpec{}.image;
    request.spec.keeping.from = name;
  }
  const auto sandbox = call.sandboxes.create(who, std::move(request));
  call.reply(when_ready(call, {sandbox}, options.network.public_previews.value_or(true)).front(), 201);
}

void connect(const Call& call) {
  auto request = call.body<ResumeRequest>();
  const auto timeout = *(request.timeout = request.timeout.value_or(usual_timeout));
  const auto& sandbox = call.sandbox();
  const bool was_paused = sandbox->record().paused();
  was_paused ? call.sandboxes.resume(*sandbox, request, call.caller())
             : void(sandbox->running_directory(call.caller()));
  if (!was_paused && sandbox->record().progress.ends_at < wall_now() + timeout) {
    set_time_left(sandbox, timeout, call.terms().plan, call.caller());
  }
  call.reply(Description::for_use(call, sandbox->record()));
}

void show(const Call& call) {
  auto description = Description::for_use(call, call.sandbox()->record());
  const auto& record = description.record;
  description.lifecycle = {call.home.store.run_of(record.id).spec.keeping.pause_at_limit, wakes_on_traffic(record)};
  call.reply(description);
}

// The SDK encodes each name and value, then the pairs as a query, and then that as the value of "metadata".
StringMap metadata_filter(const Call& call) {
  StringMap wanted;
  for (const auto& [name, value] : RequestTarget::parse("?" + call.exchange.query("metadata").value_or("")).query) {
    wanted[percent_decode(name, '+')] = percent_decode(value, '+');
  }
  return wanted;
}

void list(const Call& call) {
  const auto metadata = metadata_filter(call);
  const auto states = call.exchange.query("state").value_or("running,paused");
  const auto wanted_template = call.exchange.query("template");
  const auto started_after = call.query<Timestamp>("startedAfter");
  std::map<std::string, Description> found;
  for (const auto& record : call.sandboxes.list({.limit = UINT32_MAX, .scope = call.principal.scope()})) {
    if (std::ranges::count(split(states, ','), state_of(record)) == 0) continue;
    if (wanted_template && wanted_template != template_of(record)) continue;
    if (started_after > record.progress.ready_at || !std::ranges::includes(record.labels, metadata)) continue;
    found[to_text(record.created_at) + record.id] = {record};
  }
  call.reply(page_of(call, std::move(found), call.exchange.query("order") == "asc"));
}

void kill(const Call& call) {
  call.sandboxes.remove({call.sandbox()});
  call.sandbox()->wait_for(SandboxState::ended, call.caller());
  reply_empty(call);
}

void set_timeout(const Call& call) {
  expect_reachable(call.sandbox()->record());
  set_time_left(call.sandbox(), call.body<TimeOptions>().timeout, call.terms().plan, call.caller());
  reply_empty(call);
}

void update_network(const Call& call) {
  expect_reachable(call.sandbox()->record());
  const auto options = call.body<NetworkOptions>();
  if (options.public_previews) throw Error(Code::invalid_argument, "allowPublicTraffic is set only at creation");
  set_network(call.sandbox(), options.policy(), call.caller());
  reply_empty(call);
}

void metrics(const Call& call) {
  const auto start = call.query<std::int64_t>("start").value_or(0);
  const auto end = call.query<std::int64_t>("end").value_or(INT64_MAX);
  const auto cores = call.sandbox()->record().size.cores;
  std::vector<Metric> found;
  for (const auto& sample : usage_history(*call.sandbox())) {
    const auto time = sample.time.time_since_epoch() / 1s;
    if (start <= time && time <= end) found.push_back({sample, cores});
  }
  call.reply(found);
}

}  // namespace

std::vector<Description> when_ready(const Call& call, const Sandboxes::Many& sandboxes, bool public_previews) {
  std::vector<Description> ready;
  try {
    for (const auto& sandbox : sandboxes) {
      if (public_previews) set_public(call.home, *sandbox, std::nullopt, true);
      sandbox->wait_for(SandboxState::running, call.caller());
      const auto record = sandbox->record();
      if (record.ended()) throw Error(Code::internal, sandbox_ended(record.progress).what());
      ready.push_back(Description::for_use(call, record));
    }
  } catch (const Error&) {
    call.sandboxes.remove(sandboxes);
    throw;
  }
  return ready;
}

std::vector<Endpoint> lifecycle_endpoints() {
  return {
      {"POST", "/v2/sandboxes", create},
      {"POST", "/sandboxes", create},
      {"POST", "/v2/sandboxes/{id}/connect", connect},
      {"POST", "/sandboxes/{id}/connect", connect},
      {"GET", "/v2/sandboxes", list, {"metadata", "state", "startedAfter", "template", "order", "limit", "nextToken"}},
      {"GET", "/sandboxes/{id}", show},
      {"DELETE", "/sandboxes/{id}", kill},
      {"POST", "/sandboxes/{id}/timeout", set_timeout},
      {"PUT", "/sandboxes/{id}/network", update_network},
      {"GET", "/sandboxes/{id}/metrics", metrics, {"start", "end"}},
  };
}

}  // namespace sandglass::e2b
