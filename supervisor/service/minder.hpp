// Sees one attempt at a VM through, on a thread of its own: starts its keeper or adopts it, copies what that reports
// into the records, and judges the ending if the keeper dies without one. It may be killed at any point.
#pragma once

#include "supervisor/service/attendance.hpp"
#include "supervisor/service/home.hpp"
#include "supervisor/service/keeper_process.hpp"

namespace sandglass {

// Whether the attempt is a new one, or one that an earlier supervisor left.
enum class Origin : std::uint8_t { queue, adoption };

// Takes a run that was saved after its steps: keeps its snapshot and submits its branches. It may be called again.
using Succession = std::function<void(LiveSandbox& run)>;

class Minder {
 public:
  Minder(Home& home, std::shared_ptr<LiveSandbox> sandbox, Origin origin, Succession succession);
  Minder(const Minder&) = delete;
  Minder& operator=(const Minder&) = delete;
  // Waits for the keeper to exit.
  ~Minder();

  // Ends the sandbox, leaves it paused, or makes it queued again and says from when it may start.
  std::optional<Timestamp> run();

 private:
  std::optional<Timestamp> settle(Progression outcome);
  bool stays_paused(const Progression& outcome);
  Progression attempt();
  void prepare(Orders& orders, const SandboxRecord& record);
  Progression watch();
  void pause_if_idle();
  void clear_up();
  void after_pause(Progression outcome);
  void take(const Progression& progress);
  void pass_on_stop();
  void pass_on_wind_down();
  bool tell_keeper(Operation operation, const Ending& ending) const;
  Progression last_word();
  std::optional<Timestamp> after_failed_boot(Progression& outcome);
  void queue_again(std::uint32_t attempts);
  void notify(std::string_view line);
  std::optional<Ending> requested_stop() const;
  std::string directory() const;

  Home& home_;
  std::shared_ptr<LiveSandbox> sandbox_;
  Origin origin_;
  Succession succession_;
  std::shared_ptr<const Config> config_;
  std::optional<Process> keeper_;
  Attendance attendance_;
  bool stop_passed_on_ = false;
  bool wind_down_passed_on_ = false;
  bool killed_keeper_ = false;
  bool never_began_ = false;
};

}  // namespace sandglass
