// The records: an account has projects, a project runs, a run sandboxes, and a sandbox attempts at a VM. Accounts and
// projects are only names here. No query reads more rows as ended sandboxes pile up. Any thread may call.
#pragma once

#include <mutex>

#include "supervisor/spec/principal.hpp"
#include "supervisor/spec/snapshot.hpp"
#include "supervisor/spec/team.hpp"
#include "supervisor/store/database.hpp"

namespace sandglass {

struct SandboxQuery {
  bool include_ended = false;
  std::optional<std::string> before;  // The id of the last sandbox on the page before.
  std::uint32_t limit = 100;
  Scope scope;
};

struct NewRun {
  SandboxRecord record;
  StoredRun run;
  std::optional<std::string> request_digest;
};

class Store {
 public:
  explicit Store(const std::string& path);

  // All of `work` or none of it, and no other thread sees a part. It may call the store, but not for a transaction.
  void transaction(Durability durability, const std::function<void()>& work);
  void flush() {
    const std::scoped_lock lock(mutex_);
    database_.flush();
  }

  // Within a transaction.
  void add_run(const NewRun& run);
  void update(const SandboxRecord& sandbox);
  // How the sandbox's latest attempt went.
  void record_attempt(const SandboxRecord& sandbox, const Progression& outcome);
  // Throws if it cannot be read.
  StoredRun run_of(const std::string& id);
  void add_doubt(const std::string& id, const std::string& doubt);

  std::optional<SandboxRecord> find(const std::string& id);
  std::optional<SandboxRecord> find_by_request(const std::string& account, const std::string& project,
                                               const std::string& request_digest);
  // These three give the newest first.
  std::vector<SandboxRecord> list(const SandboxQuery& query);
  std::vector<SandboxRecord> ended_runs(const std::string& account, const std::string& project, std::size_t limit);
  std::optional<std::string> unacknowledged_loss(const std::string& account, const std::string& project);
  // In the order of its list.
  std::vector<SandboxRecord> batch(const std::string& id);
  bool has_free_retry(const std::string& id);

  // The ids of sandboxes that ended by then, and whose outputs are not known to be removed.
  std::vector<std::string> with_outputs_from(Timestamp ended_by, std::size_t limit);
  void note_outputs_removed(const std::string& id);

  void add_usage(const UsageRow& day);
  // A row for each day of `period` and project, and more for the sandboxes that run. An empty period is all time.
  std::vector<UsageRow> usage(const Scope& scope, const std::string& period, Timestamp now);

  void add_snapshot(const SnapshotRecord& snapshot);
  void remove_snapshot(const std::string& id);
  std::optional<SnapshotRecord> snapshot(const std::string& id);
  // These two give the newest.
  std::optional<SnapshotRecord> snapshot_named(const Scope& scope, const std::string& name);
  std::vector<SnapshotRecord> snapshots(const Scope& scope, const std::optional<std::string>& before,
                                        std::uint32_t limit);
  std::vector<SnapshotRecord> snapshots_from(Timestamp made_by);

  void add_key(const Key& key, const std::string& digest);
  void update_key(const Key& key);
  std::optional<Key> key_with_digest(const std::string& digest);
  std::optional<Key> key_with_id(const std::string& id);
  std::vector<Key> keys();

  void audit(const AuditEntry& entry);
  // Newest first.
  std::vector<AuditEntry> audit_log(const Scope& scope, std::optional<std::int64_t> before, std::uint32_t limit);

 private:
  std::vector<Database::Row> query(const std::string& sql, const std::vector<Database::Value>& values = {});
  std::vector<SandboxRecord> select(const std::string& sql, const std::vector<Database::Value>& values);

  std::recursive_mutex mutex_;
  Database database_;
};

}  // namespace sandglass
