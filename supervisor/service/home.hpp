// What one SANDGLASS_HOME has, for the parts of the supervisor to share. It lives as long as the process.
#pragma once

#include "supervisor/image/store.hpp"
#include "supervisor/policy/sizes.hpp"
#include "supervisor/service/counters.hpp"
#include "supervisor/service/entrance.hpp"
#include "supervisor/service/pool.hpp"
#include "supervisor/service/settings.hpp"
#include "supervisor/service/vault.hpp"
#include "supervisor/store/store.hpp"

namespace sandglass {

struct Home {
  Home(std::string home, std::string images_directory);

  // Reads config.yaml again. If it is wrong the operator is refused, and everyone else gets the earlier settings.
  std::shared_ptr<const Config> fresh_config(const Principal& who);
  HostRoom room(const HostRules& rules) const;
  // While it is, it takes no new work. That outlasts the supervisor.
  bool is_draining() const;
  void set_draining(bool draining) const;
  void expect_no_drain() const;
  Spent spent(const std::string& account, Timestamp now);
  // Says which of the account's budgets is used up.
  std::optional<std::string> budget_used_up(const std::string& account, const Config& config, Timestamp now);

  std::string directory_of(const std::string& id) const { return path + "/sandboxes/" + id; }
  std::string snapshots_directory() const { return path + "/snapshots"; }
  // For a message that someone other than the operator will read.
  std::string without_host_paths(std::string text) const;

  const std::string path;
  const std::string images_path;
  Settings settings;
  const ImageStore images;
  Store store;
  const Vault vault;
  std::mutex using_snapshots;  // Held to link the files of one, or to take its folder away.
  Entrance entrance;
  Pool pool;
  Counters counters;
};

}  // namespace sandglass
