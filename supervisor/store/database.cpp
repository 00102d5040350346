#include "supervisor/store/database.hpp"

#include <fmt/core.h>
#include <sqlite3.h>

#include "common/base/error.hpp"

namespace sandglass {
namespace {

struct Binder {
  sqlite3_stmt* statement;
  int index;

  int operator()(std::int64_t number) const { return sqlite3_bind_int64(statement, index, number); }
  int operator()(double number) const { return sqlite3_bind_double(statement, index, number); }
  int operator()(const std::string& text) const {
    return sqlite3_bind_text64(statement, index, text.data(), text.size(), nullptr, SQLITE_UTF8);
  }
  int operator()(const std::optional<std::string>& text) const {
    return text ? (*this)(*text) : sqlite3_bind_null(statement, index);
  }
};

}  // namespace

Database::Database(const std::string& path, const std::vector<const char*>& migrations)
    : path_(path), connection_(nullptr, sqlite3_close) {
  sqlite3* connection = nullptr;
  const int opened = sqlite3_open(path.c_str(), &connection);
  connection_.reset(connection);
  expect(opened == SQLITE_OK);
  execute(
      "PRAGMA busy_timeout = 5000; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON");
  auto version = std::stoul(query("PRAGMA user_version").at(0).at(0));
  if (version > migrations.size()) {
    throw Error(Code::unavailable,
                fmt::format("{} has schema version {}, and this Sandglass knows only up to {}; upgrade it", path,
                            version, migrations.size()));
  }
  for (; version < migrations.size(); ++version) {
    transaction(Durability::crash,
                [&] { execute(fmt::format("{}; PRAGMA user_version = {}", migrations[version], version + 1)); });
  }
}

void Database::expect(bool succeeded) const {
  if (!succeeded) throw Error(Code::internal, fmt::format("{}: {}", path_, sqlite3_errmsg(connection_.get())));
}

void Database::execute(const std::string& script) {
  expect(sqlite3_exec(connection_.get(), script.c_str(), nullptr, nullptr, nullptr) == SQLITE_OK);
}

std::vector<Database::Row> Database::query(const std::string& sql, const std::vector<Value>& values) {
  auto& prepared = statements_.try_emplace(sql, nullptr, sqlite3_finalize).first->second;
  if (!prepared) {
    sqlite3_stmt* made = nullptr;
    expect(sqlite3_prepare_v2(connection_.get(), sql.c_str(), -1, &made, nullptr) == SQLITE_OK);
    prepared.reset(made);
  }
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement(prepared.get(), sqlite3_reset);
  int index = 0;
  for (const auto& value : values) expect(std::visit(Binder{statement.get(), ++index}, value) == SQLITE_OK);
  std::vector<Row> rows;
  int status = 0;
  while ((status = sqlite3_step(statement.get())) == SQLITE_ROW) {
    auto& row = rows.emplace_back();
    for (int column = 0; column < sqlite3_column_count(statement.get()); ++column) {
      const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement.get(), column));
      row.emplace_back(text == nullptr ? "" : text);
    }
  }
  expect(status == SQLITE_DONE);
  return rows;
}

void Database::flush() {
  sqlite3_file* log = nullptr;
  expect(sqlite3_file_control(connection_.get(), "main", SQLITE_FCNTL_JOURNAL_POINTER, static_cast<void*>(&log)) ==
         SQLITE_OK);
  if (log->pMethods->xSync(log, SQLITE_SYNC_NORMAL) != SQLITE_OK) throw_errno("write", path_);
}

void Database::transaction(Durability durability, const std::function<void()>& work) {
  const auto sync_commits = [&](const char* level) {
    if (durability == Durability::power_cut) execute(fmt::format("PRAGMA synchronous = {}", level));
  };
  sync_commits("FULL");
  query("BEGIN IMMEDIATE");
  try {
    work();
    query("COMMIT");
    sync_commits("NORMAL");
  } catch (...) {
    sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
    throw;
  }
}

}  // namespace sandglass
