// Snapshots, forks, pauses, resizes and code cells.
#include "supervisor/api/call.hpp"
#include "supervisor/api/routes.hpp"
#include "supervisor/service/cells.hpp"
#include "supervisor/service/snapshot_index.hpp"

namespace sandglass {
namespace {

void pause_now(const Call& call) {
  call.sandboxes.pause(*call.sandbox(), call.body<PauseRequest>(), call.caller());
  call.reply(call.sandbox()->record());
}

void resume(const Call& call) {
  call.sandboxes.resume(*call.sandbox(), call.body<ResumeRequest>(), call.caller());
  call.reply(call.sandbox()->record());
}

void change_size(const Call& call) {
  auto resized = call.sandboxes.resize(call.principal, call.sandbox(), call.body<ResizeRequest>(), call.caller());
  resized.sandbox = call.visible(std::move(resized.sandbox));
  call.reply(resized);
}

void make_forks(const Call& call) {
  const auto wanted = call.query<SandboxState>("wait").value_or(SandboxState::running);
  call.reply_when(call.sandboxes.fork(call.principal, *call.sandbox(), call.body<ForkRequest>(), call.caller()), wanted,
                  201);
}

void cell(const Call& call) {
  call.reply(
      run_cell(call.sandbox(), call.body<CellRequest>(), call.policy(), call.sandboxes.config()->time, call.caller()));
}

void take_snapshot(const Call& call) {
  call.reply(call.sandboxes.snapshot(*call.sandbox(), call.body<SnapshotRequest>(), call.caller()), 201);
}

void list_snapshots(const Call& call) {
  call.reply(call.home.store.snapshots(call.principal.scope(), call.exchange.query("before"), call.page_size()));
}

SnapshotRecord snapshot_in(const Call& call) {
  return find_snapshot(call.home, call.principal, call.exchange.parameter("snapshot"));
}

void show_snapshot(const Call& call) { call.reply(snapshot_in(call)); }

void delete_snapshot(const Call& call) {
  const auto snapshot = snapshot_in(call);
  remove_snapshot(call.home, snapshot);
  call.reply(snapshot);
}

std::string indexed_path(const Call& call) { return call.exchange.query("path").value_or("."); }

void list_indexed(const Call& call) {
  call.reply(SnapshotIndex(call.home, snapshot_in(call)).list(indexed_path(call)));
}

void read_indexed(const Call& call) {
  const auto file = std::make_shared<Fd>(SnapshotIndex(call.home, snapshot_in(call)).open(indexed_path(call)));
  call.exchange.set_header("X-Content-Type-Options", "nosniff");
  call.exchange.reply_stream("application/octet-stream",
                             [file](const ByteSink& sink) { read_into(file->get(), sink); });
}

void search_indexed(const Call& call) {
  call.reply(SnapshotIndex(call.home, snapshot_in(call))
                 .search(indexed_path(call), call.exchange.query("text").value_or(""), call.flag("ignore_case"),
                         call.page_size()));
}

}  // namespace

std::vector<Endpoint> snapshot_endpoints() {
  return {
      {"POST", "/v1/sandboxes/{id}/pause", pause_now},
      {"POST", "/v1/sandboxes/{id}/resume", resume},
      {"POST", "/v1/sandboxes/{id}/resize", change_size},
      {"POST", "/v1/sandboxes/{id}/forks", make_forks, {"wait"}},
      {"POST", "/v1/sandboxes/{id}/cells", cell},
      {"POST", "/v1/sandboxes/{id}/snapshots", take_snapshot},
      {"GET", "/v1/snapshots", list_snapshots, {"before", "limit"}},
      {"GET", "/v1/snapshots/{snapshot}", show_snapshot},
      {"DELETE", "/v1/snapshots/{snapshot}", delete_snapshot},
      {"GET", "/v1/snapshots/{snapshot}/files", read_indexed, {"path"}},
      {"GET", "/v1/snapshots/{snapshot}/files/list", list_indexed, {"path"}},
      {"GET", "/v1/snapshots/{snapshot}/files/search", search_indexed, {"path", "text", "ignore_case", "limit"}},
  };
}

}  // namespace sandglass
