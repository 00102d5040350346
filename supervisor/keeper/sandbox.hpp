// The life of one sandbox in one VM, from its start to the record of its end.
#pragma once

#include "supervisor/keeper/arrival.hpp"
#include "supervisor/keeper/bundle.hpp"
#include "supervisor/keeper/director.hpp"
#include "supervisor/keeper/hard_deadline.hpp"
#include "supervisor/keeper/saver.hpp"
#include "supervisor/keeper/status_file.hpp"
#include "supervisor/keeper/variables.hpp"
#include "supervisor/log/usage_log.hpp"

namespace sandglass {

class Sandbox {
 public:
  struct Handlers {
    Callback on_status;
    Callback on_activity;
    // The VM is gone and the status is final.
    Callback on_ended;
  };

  Sandbox(Premises& premises, Handlers handlers);

  const KeeperStatus& status() const { return status_; }
  Activity activity() const { return {usage_, commands_.current(), commands_.any_cell_running()}; }
  Commands& commands() { return commands_; }

  void extend(Duration extension, std::optional<Duration> cap);
  void add_secrets(const std::vector<Variable>& secrets);
  void set_network(const NetworkPolicy& policy);
  void wind_down(const Ending& ending);
  // One at a time. An ending that comes meanwhile waits for it.
  void save(const SaveOrder& order, const OnDone& on_done);
  // Nothing that is asked of the guest from now on would be in what is saved.
  bool is_pausing() const { return saving_ && saving_->pause; }
  // Stops the commands, collects the bundle and destroys the VM. The first ending is the one that counts.
  void end(const Ending& ending);
  // The same, asking nothing more of the guest.
  void end_at_once(const Ending& ending);

 private:
  void rehearse();
  void on_contact();
  void send_secrets();
  void on_arrival(const std::optional<Ending>& failure);
  void on_ready();
  void keep_time();
  void hand_in(bool last, Callback on_done);
  void on_limit();
  void on_steps_end(const Ending& ending);
  Heritage heritage() const;
  void on_saved(const std::optional<std::string>& failure);
  void become_paused();
  void bound_ending();
  void wind_up();
  void destroy_vm(const std::string& cause);
  std::optional<Ending> reason_to_start_no_step() const;
  Timestamp time_of_ending() const;
  void publish();
  void expect_running() const;

  Premises& premises_;
  const Orders& orders_;
  Handlers handlers_;
  KeeperStatus status_;
  StatusFile status_file_{premises_.directory};
  Variables variables_;
  NetworkPolicy network_;
  Redactor redactor_;
  LiveLog log_;
  Egress egress_;
  Guest guest_;
  std::optional<Ending> ending_;
  Commands commands_;
  std::optional<Bundle> bundle_;
  Arrival arrival_;
  Cache cache_;
  Director director_;
  std::optional<Saver> saver_;
  std::optional<SaveOrder> saving_;
  OnDone on_saved_;
  std::optional<Ending> put_off_ending_;
  std::optional<Ending> put_off_steps_end_;
  Task winding_up_;
  Timer timer_;
  Timer wind_down_timer_;
  std::optional<Ending> winding_down_;
  Instant ready_at_;  // As if it had never been paused.
  Schedule schedule_{};
  std::optional<Usage> usage_;
  UsageLog usage_log_{premises_.directory, orders_.config.time.heartbeat};
  bool collecting_ = false;
  bool destroyed_ = false;
};

}  // namespace sandglass
