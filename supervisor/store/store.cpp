#include "supervisor/store/store.hpp"

namespace sandglass {
namespace {

constexpr const char* first_schema = R"(
  CREATE TABLE accounts (number INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);
  INSERT INTO accounts VALUES (1, 'local');
  CREATE TABLE projects (
    number INTEGER PRIMARY KEY,
    account INTEGER NOT NULL REFERENCES accounts,
    name TEXT NOT NULL,
    UNIQUE (account, name));
  CREATE TABLE runs (
    number INTEGER PRIMARY KEY,
    project INTEGER NOT NULL REFERENCES projects,
    request_id TEXT UNIQUE,
    spec TEXT NOT NULL);
  CREATE TABLE sandboxes (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    run INTEGER NOT NULL REFERENCES runs,
    state TEXT NOT NULL,
    record TEXT NOT NULL);
  CREATE INDEX sandboxes_of_run ON sandboxes (run);
  CREATE INDEX live_sandboxes ON sandboxes (number) WHERE state != 'ended';
  CREATE TABLE attempts (
    sandbox TEXT NOT NULL REFERENCES sandboxes (id),
    number INTEGER NOT NULL,
    outcome TEXT NOT NULL,
    PRIMARY KEY (sandbox, number))
)";

std::string stored_form(SandboxRecord sandbox) {
  sandbox.activity = {};
  return encode(sandbox, Encoding::json);
}

std::string state_of(const SandboxRecord& sandbox) { return std::string(name_of(sandbox.progress.state)); }

std::optional<SandboxRecord> first_of(std::vector<SandboxRecord> sandboxes) {
  return sandboxes.empty() ? std::nullopt : std::optional(std::move(sandboxes[0]));
}

}  // namespace

Store::Store(const std::string& path) : database_(path, {first_schema}) {}

void Store::add_run(const SandboxRecord& sandbox, const SandboxSpec& spec,
                    const std::optional<std::string>& request_id) {
  const std::scoped_lock lock(mutex_);
  database_.transaction([&] {
    database_.query("INSERT OR IGNORE INTO projects (account, name) VALUES (1, ?)", {sandbox.project});
    database_.query(
        "INSERT INTO runs (project, request_id, spec) SELECT number, ?, ? FROM projects WHERE account = 1 AND name = ?",
        {request_id, encode(spec, Encoding::json), sandbox.project});
    database_.query("INSERT INTO sandboxes (id, run, state, record) VALUES (?, last_insert_rowid(), ?, ?)",
                    {sandbox.id, state_of(sandbox), stored_form(sandbox)});
  });
}

void Store::update(const SandboxRecord& sandbox) {
  const std::scoped_lock lock(mutex_);
  database_.query("UPDATE sandboxes SET state = ?, record = ? WHERE id = ?",
                  {state_of(sandbox), stored_form(sandbox), sandbox.id});
}

void Store::record_attempt(const SandboxRecord& sandbox, const Progression& outcome) {
  auto brief = outcome;
  brief.steps.clear();
  const std::scoped_lock lock(mutex_);
  database_.query("INSERT OR REPLACE INTO attempts VALUES (?, ?, ?)",
                  {sandbox.id, std::int64_t{sandbox.attempts}, encode(brief, Encoding::json)});
}

std::vector<SandboxRecord> Store::select(const std::string& sql, const std::vector<Database::Value>& values) {
  std::vector<SandboxRecord> sandboxes;
  const std::scoped_lock lock(mutex_);
  for (const auto& row : database_.query("SELECT record FROM sandboxes " + sql, values)) {
    sandboxes.push_back(decode<SandboxRecord>(row[0], Encoding::json));
  }
  return sandboxes;
}

std::optional<SandboxRecord> Store::find(const std::string& id) { return first_of(select("WHERE id = ?", {id})); }

std::optional<SandboxRecord> Store::find_by_request(const std::string& request_id) {
  return first_of(select("WHERE run = (SELECT number FROM runs WHERE request_id = ?)", {request_id}));
}

std::vector<SandboxRecord> Store::list(const SandboxQuery& query) {
  return select(std::string("WHERE number < coalesce((SELECT number FROM sandboxes WHERE id = ?), 1e18) ") +
                    (query.include_ended ? "" : "AND state != 'ended' ") + "ORDER BY number DESC LIMIT ?",
                {query.before, std::int64_t{query.limit}});
}

}  // namespace sandglass
