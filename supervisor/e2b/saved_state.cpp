// Pauses, forks and snapshots.
#include "supervisor/e2b/lifecycle.hpp"
#include "supervisor/e2b/options.hpp"
#include "supervisor/e2b/routes.hpp"
#include "supervisor/e2b/rpc.hpp"

namespace sandglass::e2b {
namespace {

struct ForkOptions {
  Duration timeout = usual_timeout;
  std::uint32_t count = 1;

  void fields(auto& field) {
    field("timeout", timeout);
    field("count", count);
  }
};

struct Snapshot {
  SnapshotRecord record;

  void fields(auto& field) {
    field("snapshotID", record.id);
    field("names", record.name ? std::vector{*record.name} : std::vector<std::string>());
  }
};

void pause_now(const Call& call) {
  call.sandboxes.pause(*call.sandbox(), call.body<PauseRequest>(), call.caller());
  reply_empty(call);
}

void make_forks(const Call& call) {
  const auto [timeout, count] = call.body<ForkOptions>();
  const auto forks = call.sandboxes.fork(call.principal, *call.sandbox(),
                                         {.count = count, .timeout = timeout, .queue = false}, call.caller());
  std::vector<Named<Description>> results;
  for (auto& each : when_ready(call, forks, NetworkDescription::of(call.sandbox()->record()).public_previews)) {
    results.push_back({"sandbox", std::move(each)});
  }
  call.reply(results, 201);
}

void take_snapshot(const Call& call) {
  call.reply(Snapshot{call.sandboxes.snapshot(*call.sandbox(), call.body<SnapshotRequest>(), call.caller())}, 201);
}

void list_snapshots(const Call& call) {
  const auto sandbox = call.exchange.query("sandboxID");
  const auto name = call.exchange.query("name");
  std::map<std::string, Snapshot> found;
  for (const auto& record : call.home.store.snapshots(call.principal.scope(), std::nullopt, UINT32_MAX)) {
    if ((sandbox && sandbox != record.sandbox) || (name && name != record.name)) continue;
    found[to_text(record.created_at) + record.id] = {record};
  }
  call.reply(page_of(call, std::move(found), false));
}

void delete_snapshot(const Call& call) {
  remove_snapshot(call.home, find_snapshot(call.home, call.principal, call.exchange.parameter("name")));
  reply_empty(call);
}

}  // namespace

std::vector<Endpoint> saved_state_endpoints() {
  return {
      {"POST", "/sandboxes/{id}/pause", pause_now},
      {"POST", "/sandboxes/{id}/fork", make_forks},
      {"POST", "/sandboxes/{id}/snapshots", take_snapshot},
      {"GET", "/snapshots", list_snapshots, {"sandboxID", "name", "limit", "nextToken"}},
      {"DELETE", "/templates/{name}", delete_snapshot},
  };
}

}  // namespace sandglass::e2b
