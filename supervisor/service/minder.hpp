// Sees one sandbox through on a thread of its own: starts its keeper or adopts it, copies what that reports into the
// records, and judges the ending if the keeper dies without one. It may be killed at any point.
#pragma once

#include "supervisor/image/store.hpp"
#include "supervisor/service/keeper_process.hpp"
#include "supervisor/service/live_sandbox.hpp"
#include "supervisor/store/store.hpp"

namespace sandglass {

// What it takes to start a VM. It holds the secrets, and so exists only in memory.
struct Launch {
  Image image;
  SandboxSpec spec;
  StringMap secret_values;
};

class Minder {
 public:
  // Without a `launch`, the sandbox is one that an earlier supervisor left.
  Minder(std::shared_ptr<LiveSandbox> sandbox, Store& store, Config config, std::string images_directory,
         std::optional<Launch> launch);

  void run();

 private:
  Progression start();
  Progression adopt();
  std::optional<Ending> await_source();
  Progression attempt();
  Progression watch();
  void take(const Progression& progress);
  void tick();
  void pass_on_stop();
  Progression last_word();
  Progression ended(const Ending& ending) const;
  void finish(const Progression& outcome);
  void save(const std::function<void(SandboxRecord&)>& change);
  std::optional<Ending> requested_stop() const;
  std::string directory() const;

  std::shared_ptr<LiveSandbox> sandbox_;
  Store& store_;
  Config config_;
  std::string images_directory_;
  std::optional<Launch> launch_;
  std::optional<Process> keeper_;
  Duration tick_interval_;
  std::uint64_t holds_seen_ = 0;
  std::int64_t unheld_ticks_ = 0;
  bool stop_passed_on_ = false;
  bool killed_keeper_ = false;
};

}  // namespace sandglass
