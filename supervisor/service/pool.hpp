// Spares: keepers with a restored VM that no user has touched, for the images and classes in recent use. They belong
// to no account, hold no secret, and end with this process. Any thread may call.
#pragma once

#include <list>
#include <mutex>

#include "supervisor/service/keeper_process.hpp"

namespace sandglass {

struct Home;

class Pool {
 public:
  // Gives the orders to a spare if one fits them, and else to a new keeper. Either way, their kind is in recent use.
  Process start(Orders orders);
  // Refills and empties the pool from now on, on a thread that lasts as long as the process.
  void start_tending(Home& home);
  // Those that have finished warming up.
  std::size_t ready();

 private:
  struct Spare {
    KeeperProcess keeper;
    std::string kind;
    Instant started_at = steady_now();
  };
  struct Demand {
    std::string kind;
    BootPlan plan;
    Instant at;
  };

  std::optional<KeeperProcess> take(const Orders& orders);
  std::list<Spare> take_unwanted(const Config& config, bool all);
  std::optional<Demand> next_to_fill(const PoolRules& rules);
  void tend(Home& home);

  std::mutex mutex_;
  std::list<Spare> spares_;    // Oldest first.
  std::list<Demand> demands_;  // Latest first.
};

}  // namespace sandglass
