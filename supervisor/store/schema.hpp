// The tables. Each `record` is JSON; the columns beside it are copies of what queries look for.
#pragma once

namespace sandglass {

constexpr const char* first_schema = R"(
  CREATE TABLE runs (
    number INTEGER PRIMARY KEY,
    account TEXT NOT NULL,
    project TEXT NOT NULL,
    request_id TEXT,
    spec TEXT NOT NULL,
    UNIQUE (account, project, request_id));
  CREATE TABLE sandboxes (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    run INTEGER NOT NULL REFERENCES runs,
    account TEXT NOT NULL,
    project TEXT NOT NULL,
    has_steps INTEGER NOT NULL,
    batch TEXT,
    fills_in_for TEXT,
    state TEXT NOT NULL,
    unacknowledged INTEGER NOT NULL DEFAULT 0,
    ended_at TEXT,
    has_outputs INTEGER NOT NULL DEFAULT 1,
    record TEXT NOT NULL);
  CREATE INDEX sandboxes_of_run ON sandboxes (run);
  CREATE INDEX sandboxes_of_account ON sandboxes (account, number);
  CREATE INDEX sandboxes_of_project ON sandboxes (account, project, number);
  CREATE INDEX sandboxes_of_batch ON sandboxes (batch, number) WHERE batch IS NOT NULL;
  CREATE INDEX fill_ins ON sandboxes (fills_in_for) WHERE fills_in_for IS NOT NULL;
  CREATE INDEX live_sandboxes ON sandboxes (number) WHERE state != 'ended';
  CREATE INDEX running_sandboxes ON sandboxes (account) WHERE state = 'running';
  CREATE INDEX ended_runs ON sandboxes (account, project, number) WHERE state = 'ended' AND has_steps;
  CREATE INDEX losses ON sandboxes (account, project, number) WHERE unacknowledged;
  CREATE INDEX outputs ON sandboxes (ended_at) WHERE has_outputs;
  CREATE TABLE attempts (
    sandbox TEXT NOT NULL REFERENCES sandboxes (id),
    number INTEGER NOT NULL,
    outcome TEXT NOT NULL,
    PRIMARY KEY (sandbox, number));
  CREATE TABLE usage (
    account TEXT NOT NULL,
    day TEXT NOT NULL,
    project TEXT NOT NULL,
    seconds INTEGER NOT NULL,
    cost REAL NOT NULL,
    PRIMARY KEY (account, day, project));
  CREATE TABLE snapshots (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    account TEXT NOT NULL,
    project TEXT NOT NULL,
    name TEXT,
    created_at TEXT NOT NULL,
    record TEXT NOT NULL);
  CREATE INDEX snapshots_of_account ON snapshots (account, number);
  CREATE INDEX named_snapshots ON snapshots (account, name, number) WHERE name IS NOT NULL;
  CREATE INDEX snapshots_by_age ON snapshots (created_at);

  CREATE TABLE keys (id TEXT PRIMARY KEY, digest TEXT NOT NULL UNIQUE, record TEXT NOT NULL);
  CREATE TABLE audit (number INTEGER PRIMARY KEY, account TEXT NOT NULL, project TEXT, record TEXT NOT NULL);
  CREATE INDEX audit_of_account ON audit (account, number)
)";

}  // namespace sandglass
