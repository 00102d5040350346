// A VM and the agent in it: first contact, the lease, the console record, and why it was lost.
#pragma once

#include "common/wire/link.hpp"
#include "supervisor/keeper/live_log.hpp"
#include "supervisor/keeper/premises.hpp"
#include "supervisor/keeper/protocol.hpp"
#include "supervisor/keeper/redactor.hpp"
#include "supervisor/policy/time.hpp"
#include "supervisor/vm/qemu.hpp"

namespace sandglass {

class Guest {
 public:
  struct Handlers {
    Callback on_greeting;  // Optional. The hello is on its way.
    Callback on_contact;
    std::function<void(const Usage&)> on_heartbeat;
    // Makes our end of a stream that the agent opens.
    std::function<std::shared_ptr<Stream>(std::string_view request)> accept;
    // The VM is of no more use. Call `destroy`.
    std::function<void(const Ending&)> on_loss;
  };

  Guest(const Premises& premises, Fd console, const Redactor& redactor, Handlers handlers);

  Loop& loop() const { return loop_; }
  Link& link() { return link_; }
  pid_t qemu_pid() const { return qemu_.pid(); }

  void configure(const Configuration& configuration) { link_.send(FrameType::configure, encode(configuration)); }
  // Quiesces the agent and saves the VM as a template.
  void save(const Fd& state, Callback on_saved);
  // Calls back when nothing is on its way and the agent waits, with its disk frozen. The lease waits too.
  void quiesce(const Quiescence& request, Callback on_quiet);
  void wake();
  Qemu& qemu() { return qemu_; }
  // Returns when QEMU is killed and every stream is closed.
  void destroy();

 private:
  void greet();
  void on_frame(const Frame& frame);
  void on_welcome(const Welcome& welcome);
  void on_heartbeat(const Usage& usage);
  void tick();
  void on_link_end(const std::exception* cause);
  void on_qemu_loss(Qemu::Loss loss, const std::string& detail);
  void lose(Ending ending);

  Loop& loop_;
  std::string hostname_;
  TimeRules rules_;
  Handlers handlers_;
  LiveLog console_;
  LogMasker console_masker_;
  Qemu& qemu_;
  Link link_;
  Timer timer_;
  Lease lease_;
  std::optional<Instant> contact_at_;
  std::int64_t heartbeats_ = 0;
  bool clock_is_late_ = false;
  bool was_at_work_;
  Callback on_quiet_;
  bool lost_ = false;
};

}  // namespace sandglass
