#include "supervisor/store/store.hpp"

#include <algorithm>

#include "supervisor/policy/metering.hpp"
#include "supervisor/store/schema.hpp"

namespace sandglass {
namespace {

using Values = std::vector<Database::Value>;

std::string stored_form(SandboxRecord sandbox) {
  sandbox.activity = {};
  sandbox.waiting.reset();
  return encode(sandbox, Encoding::json);
}

std::string state_of(const SandboxRecord& sandbox) { return std::string(name_of(sandbox.progress.state)); }

template <typename T>
std::vector<T> decoded(const std::vector<Database::Row>& rows) {
  std::vector<T> items;
  items.reserve(rows.size());
  for (const auto& row : rows) items.push_back(decode<T>(row[0], Encoding::json));
  return items;
}

template <typename T>
std::optional<T> first_of(std::vector<T> items) {
  return items.empty() ? std::nullopt : std::optional(std::move(items[0]));
}

// Conditions to follow a WHERE clause. Their values are added to `values`.
std::string within(const Scope& scope, Values& values) {
  if (scope.account) values.emplace_back(*scope.account);
  if (scope.project) values.emplace_back(*scope.project);
  return std::string(scope.account ? " AND account = ?" : "") + (scope.project ? " AND project = ?" : "");
}

}  // namespace

Store::Store(const std::string& path) : database_(path, {first_schema}) {}

std::vector<Database::Row> Store::query(const std::string& sql, const Values& values) {
  const std::scoped_lock lock(mutex_);
  return database_.query(sql, values);
}

std::vector<SandboxRecord> Store::select(const std::string& sql, const Values& values) {
  return decoded<SandboxRecord>(query("SELECT record FROM sandboxes " + sql, values));
}

void Store::transaction(Durability durability, const std::function<void()>& work) {
  const std::scoped_lock lock(mutex_);
  database_.transaction(durability, work);
}

void Store::add_run(const NewRun& run) {
  const auto& sandbox = run.record;
  query("INSERT INTO runs (account, project, request_id, spec) VALUES (?, ?, ?, ?)",
        {sandbox.account, sandbox.project, run.request_digest, encode(run.run, Encoding::json)});
  query(
      "INSERT INTO sandboxes (id, run, account, project, has_steps, batch, fills_in_for, state, record) "
      "VALUES (?, last_insert_rowid(), ?, ?, ?, ?, ?, ?, ?)",
      {sandbox.id, sandbox.account, sandbox.project, std::int64_t{!sandbox.progress.steps.empty()}, sandbox.batch,
       sandbox.free ? sandbox.retry_of : std::nullopt, state_of(sandbox), stored_form(sandbox)});
}

void Store::update(const SandboxRecord& sandbox) {
  const auto& ended_at = sandbox.progress.ended_at;
  query("UPDATE sandboxes SET state = ?, unacknowledged = ?, ended_at = ?, record = ? WHERE id = ?",
        {state_of(sandbox), std::int64_t{sandbox.loss && !sandbox.loss->acknowledged_by},
         ended_at ? std::optional(to_text(*ended_at)) : std::nullopt, stored_form(sandbox), sandbox.id});
}

void Store::record_attempt(const SandboxRecord& sandbox, const Progression& outcome) {
  auto brief = outcome;
  brief.steps.clear();
  query("INSERT OR REPLACE INTO attempts VALUES (?, ?, ?)",
        {sandbox.id, std::int64_t{sandbox.attempts} + sandbox.resumes, encode(brief, Encoding::json)});
}

StoredRun Store::run_of(const std::string& id) {
  return decoded<StoredRun>(
             query("SELECT spec FROM runs WHERE number = (SELECT run FROM sandboxes WHERE id = ?)", {id}))
      .at(0);
}

void Store::add_doubt(const std::string& id, const std::string& doubt) {
  transaction(Durability::power_cut, [&] {
    auto run = run_of(id);
    if (std::ranges::count(run.doubts, doubt) == 0) run.doubts.push_back(doubt);
    query("UPDATE runs SET spec = ? WHERE number = (SELECT run FROM sandboxes WHERE id = ?)",
          {encode(run, Encoding::json), id});
  });
}

std::optional<SandboxRecord> Store::find(const std::string& id) { return first_of(select("WHERE id = ?", {id})); }

std::optional<SandboxRecord> Store::find_by_request(const std::string& account, const std::string& project,
                                                    const std::string& request_digest) {
  return first_of(select("WHERE run = (SELECT number FROM runs WHERE account = ? AND project = ? AND request_id = ?)",
                         {account, project, request_digest}));
}

std::vector<SandboxRecord> Store::list(const SandboxQuery& query) {
  Values values{query.before};
  std::string sql = query.include_ended ? "WHERE " : "INDEXED BY live_sandboxes WHERE state != 'ended' AND ";
  sql += "number < coalesce((SELECT number FROM sandboxes WHERE id = ?), 1e18)" + within(query.scope, values);
  values.emplace_back(std::int64_t{query.limit});
  return select(sql + " ORDER BY number DESC LIMIT ?", values);
}

std::vector<SandboxRecord> Store::ended_runs(const std::string& account, const std::string& project,
                                             std::size_t limit) {
  return select(
      "INDEXED BY ended_runs WHERE state = 'ended' AND has_steps AND account = ? AND project = ? "
      "ORDER BY number DESC LIMIT ?",
      {account, project, static_cast<std::int64_t>(limit)});
}

std::optional<std::string> Store::unacknowledged_loss(const std::string& account, const std::string& project) {
  const auto rows = query(
      "SELECT id FROM sandboxes INDEXED BY losses WHERE unacknowledged AND account = ? AND project = ? "
      "ORDER BY number DESC LIMIT 1",
      {account, project});
  return rows.empty() ? std::nullopt : std::optional(rows[0][0]);
}

std::vector<SandboxRecord> Store::batch(const std::string& id) {
  return select("WHERE batch = ? ORDER BY number", {id});
}

bool Store::has_free_retry(const std::string& id) {
  return !query("SELECT 1 FROM sandboxes WHERE fills_in_for = ? LIMIT 1", {id}).empty();
}

std::vector<std::string> Store::with_outputs_from(Timestamp ended_by, std::size_t limit) {
  std::vector<std::string> ids;
  for (const auto& row :
       query("SELECT id FROM sandboxes INDEXED BY outputs WHERE has_outputs AND ended_at <= ? LIMIT ?",
             {to_text(ended_by), static_cast<std::int64_t>(limit)})) {
    ids.push_back(row[0]);
  }
  return ids;
}

void Store::note_outputs_removed(const std::string& id) {
  query("UPDATE sandboxes SET has_outputs = 0 WHERE id = ?", {id});
}

void Store::add_usage(const UsageRow& day) {
  query(
      "INSERT INTO usage VALUES (?, ?, ?, ?, ?) "
      "ON CONFLICT DO UPDATE SET seconds = seconds + excluded.seconds, cost = cost + excluded.cost",
      {day.account, day.period, day.project, day.use.time / 1s, day.use.cost});
}

// Under one lock, so that a sandbox which ends meanwhile is counted once.
std::vector<UsageRow> Store::usage(const Scope& scope, const std::string& period, Timestamp now) {
  const std::scoped_lock lock(mutex_);
  std::vector<UsageRow> days;
  Values values;
  const auto conditions = within(scope, values);
  for (const auto& sandbox : select("INDEXED BY running_sandboxes WHERE state = 'running'" + conditions, values)) {
    std::ranges::copy_if(daily_use(sandbox, now), std::back_inserter(days),
                         [&](const UsageRow& day) { return day.period.starts_with(period); });
  }
  values.insert(values.begin(), {period, period + "~"});
  for (const auto& row :
       query("SELECT day, account, project, seconds, cost FROM usage WHERE day BETWEEN ? AND ?" + conditions, values)) {
    days.push_back({row[0], row[1], row[2], {std::chrono::seconds(std::stoll(row[3])), std::stod(row[4])}});
  }
  return days;
}

void Store::add_snapshot(const SnapshotRecord& snapshot) {
  query("INSERT INTO snapshots (id, account, project, name, created_at, record) VALUES (?, ?, ?, ?, ?, ?)",
        {snapshot.id, snapshot.account, snapshot.project, snapshot.name, to_text(snapshot.created_at),
         encode(snapshot, Encoding::json)});
}

void Store::remove_snapshot(const std::string& id) { query("DELETE FROM snapshots WHERE id = ?", {id}); }

std::optional<SnapshotRecord> Store::snapshot(const std::string& id) {
  return first_of(decoded<SnapshotRecord>(query("SELECT record FROM snapshots WHERE id = ?", {id})));
}

std::optional<SnapshotRecord> Store::snapshot_named(const Scope& scope, const std::string& name) {
  Values values{name};
  const auto sql =
      "SELECT record FROM snapshots WHERE name = ?" + within(scope, values) + " ORDER BY number DESC LIMIT 1";
  return first_of(decoded<SnapshotRecord>(query(sql, values)));
}

std::vector<SnapshotRecord> Store::snapshots(const Scope& scope, const std::optional<std::string>& before,
                                             std::uint32_t limit) {
  Values values{before};
  const auto conditions = within(scope, values);
  values.emplace_back(std::int64_t{limit});
  return decoded<SnapshotRecord>(
      query("SELECT record FROM snapshots WHERE number < coalesce((SELECT number FROM snapshots WHERE id = ?), 1e18)" +
                conditions + " ORDER BY number DESC LIMIT ?",
            values));
}

std::vector<SnapshotRecord> Store::snapshots_from(Timestamp made_by) {
  return decoded<SnapshotRecord>(query("SELECT record FROM snapshots WHERE created_at <= ?", {to_text(made_by)}));
}

void Store::add_key(const Key& key, const std::string& digest) {
  query("INSERT INTO keys VALUES (?, ?, ?)", {key.id, digest, encode(key, Encoding::json)});
}

void Store::update_key(const Key& key) {
  query("UPDATE keys SET record = ? WHERE id = ?", {encode(key, Encoding::json), key.id});
}

std::optional<Key> Store::key_with_digest(const std::string& digest) {
  return first_of(decoded<Key>(query("SELECT record FROM keys WHERE digest = ?", {digest})));
}

std::optional<Key> Store::key_with_id(const std::string& id) {
  return first_of(decoded<Key>(query("SELECT record FROM keys WHERE id = ?", {id})));
}

std::vector<Key> Store::keys() { return decoded<Key>(query("SELECT record FROM keys ORDER BY rowid")); }

void Store::audit(const AuditEntry& entry) {
  query("INSERT INTO audit (account, project, record) VALUES (?, ?, ?)",
        {entry.account, entry.project, encode(entry, Encoding::json)});
}

std::vector<AuditEntry> Store::audit_log(const Scope& scope, std::optional<std::int64_t> before, std::uint32_t limit) {
  Values values{before.value_or(INT64_MAX)};
  const auto conditions = within(scope, values);
  values.emplace_back(std::int64_t{limit});
  return decoded<AuditEntry>(query("SELECT json_set(record, '$.number', number) FROM audit WHERE number < ?" +
                                       conditions + " ORDER BY number DESC LIMIT ?",
                                   values));
}

}  // namespace sandglass
