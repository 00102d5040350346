// SQLite, with statements prepared once. One thread at a time.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

struct sqlite3;
struct sqlite3_stmt;

namespace sandglass {

// What a committed transaction survives. The second waits for the disk.
enum class Durability : std::uint8_t { crash, power_cut };

class Database {
 public:
  using Value = std::variant<std::int64_t, double, std::string, std::optional<std::string>>;
  using Row = std::vector<std::string>;

  // `migrations[n]` takes the schema from version n to n + 1. A file from a later version is refused.
  Database(const std::string& path, const std::vector<const char*>& migrations);

  std::vector<Row> query(const std::string& sql, const std::vector<Value>& values = {});
  // All of `work`, or none of it if it throws.
  void transaction(Durability durability, const std::function<void()>& work);
  // Makes every earlier transaction outlast a power cut.
  void flush();

 private:
  void execute(const std::string& script);
  void expect(bool succeeded) const;

  std::string path_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
  std::map<std::string, std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>> statements_;
};

}  // namespace sandglass
