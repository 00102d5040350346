// Takes a run through its steps.
#pragma once

#include "supervisor/keeper/cache.hpp"
#include "supervisor/keeper/chore.hpp"
#include "supervisor/keeper/commands.hpp"

namespace sandglass {

class Director {
 public:
  struct Stage {
    Guest& guest;
    Commands& commands;
    Egress& egress;
    Cache& cache;
    Progression& progress;
    // Asked before each step.
    std::function<std::optional<Ending>()> reason_to_stop;
    // A record has changed.
    Callback on_change;
    // Hands in the bundle, and then calls back.
    std::function<void(Callback)> hand_in;
    std::function<void(const Ending&)> on_end;
  };

  // `history` is that of the snapshot that the run starts from.
  Director(const SandboxSpec& spec, const WorkspaceHistory& history, Stage stage);

  void start() { next_.schedule(); }
  // No further step starts. The one in progress is still recorded.
  void halt() { halted_ = true; }
  const WorkspaceHistory& history() const { return history_; }

 private:
  void advance();
  bool needs_adoption(const Step& step) const;
  bool needs_seal(const Step& step) const;
  void do_chore(Tool tool, const char* what);
  std::optional<std::string> directory_for(const Step& step) const;
  void run(const Step& step);
  void on_step_end();

  std::vector<Step> steps_;
  std::size_t setup_size_;
  bool uses_workspace_;
  Stage stage_;
  Task next_;
  std::size_t index_ = 0;
  std::optional<Chore> chore_;
  std::shared_ptr<Command> command_;
  WorkspaceHistory history_;
  bool fills_cache_;
  bool halted_ = false;
};

}  // namespace sandglass
