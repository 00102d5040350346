// Answers the keeper: one loop that owns the port, and never waits for a workload.
#pragma once

#include "agent/exec/command.hpp"
#include "agent/heartbeat/usage.hpp"
#include "agent/net/lookups.hpp"
#include "agent/net/outbound.hpp"

namespace sandglass {

class Agent {
 public:
  Agent(Fd own_program, Fd port);

  // Returns only by throwing.
  void run();

 private:
  void on_frame(const Frame& frame);
  void begin_epoch(const Hello& hello);
  void configure(Configuration configuration);
  void beat();
  void quiesce(const Quiescence& request);
  void power_off(std::string_view why);

  Loop loop_;
  Executor executor_;
  Link link_;
  Outbound outbound_;
  Lookups lookups_;
  UsageSampler sampler_;
  Duration heartbeat_interval_{};
  bool is_template_ = false;
  Timer heartbeat_{loop_};
  Timer deadline_{loop_};
};

}  // namespace sandglass
