// The records: an account has projects, a project runs, a run sandboxes, and a sandbox attempts at a VM.
// Any thread may call.
#pragma once

#include <mutex>

#include "supervisor/spec/records.hpp"
#include "supervisor/store/database.hpp"

namespace sandglass {

struct SandboxQuery {
  bool include_ended = false;
  std::optional<std::string> before;  // The id of the last sandbox on the page before.
  std::uint32_t limit = 100;
};

class Store {
 public:
  explicit Store(const std::string& path);

  // `spec` must be fit to keep: masked, and with no environment values.
  void add_run(const SandboxRecord& sandbox, const SandboxSpec& spec, const std::optional<std::string>& request_id);
  void update(const SandboxRecord& sandbox);
  // How the sandbox's latest attempt went.
  void record_attempt(const SandboxRecord& sandbox, const Progression& outcome);

  std::optional<SandboxRecord> find(const std::string& id);
  std::optional<SandboxRecord> find_by_request(const std::string& request_id);
  // Newest first.
  std::vector<SandboxRecord> list(const SandboxQuery& query);

 private:
  std::vector<SandboxRecord> select(const std::string& sql, const std::vector<Database::Value>& values);

  std::mutex mutex_;
  Database database_;
};

}  // namespace sandglass
