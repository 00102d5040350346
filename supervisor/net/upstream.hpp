// One connection that the guest asks for. The address that is judged is the one that is connected to.
#pragma once

#include "common/net/relay.hpp"
#include "supervisor/net/egress.hpp"
#include "supervisor/net/inspector.hpp"

namespace sandglass {

class Upstream : public Relay {
 public:
  Upstream(Egress& egress, const Destination& destination);

  // Judges it by the rules as they are now, and resets it if they refuse it.
  void review();
  void update_log();

 private:
  void on_frame(const Frame& frame) override;
  void on_close() override;
  std::uint64_t cleared() const override;

  Target as_looked_up() const;
  void begin();
  void connect();
  void on_connected();
  void on_server_name(const std::string& name);
  void refuse(const std::string& rule);

  Egress& egress_;
  Target target_;
  std::vector<std::string> names_;
  Inspector inspector_;
  Fd connecting_;
  std::optional<Watch> watch_;
  Timer timer_;
  std::optional<std::uint64_t> log_number_;
  EgressEntry entry_;
  bool must_name_server_ = false;
  bool entry_is_stale_ = false;
};

}  // namespace sandglass
