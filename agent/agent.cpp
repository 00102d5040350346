#include "agent/agent.hpp"

#include <fmt/core.h>
#include <sys/reboot.h>
#include <unistd.h>

#include "agent/boot/identity.hpp"
#include "agent/net/setup.hpp"

namespace sandglass {

Agent::Agent(Fd own_program, Fd port)
    : executor_(loop_, std::move(own_program)),
      link_(loop_, std::move(port), Link::Side::agent,
            {.on_frame = [this](const Frame& frame) { on_frame(frame); },
             .accept = [this](std::string_view /*request*/) { return std::make_shared<Command>(executor_); },
             .on_end = [this](const auto* cause) { power_off(cause ? cause->what() : "the keeper is gone"); }}),
      outbound_(loop_, link_, executor_.accounts),
      lookups_(loop_, link_) {}

void Agent::run() { loop_.run(); }

void Agent::on_frame(const Frame& frame) {
  if (frame.type == FrameType::hello) begin_epoch(decode<Hello>(frame.payload));
  if (frame.type == FrameType::configure) configure(decode<Configuration>(frame.payload));
  if (frame.type == FrameType::quiesce) quiesce();
}

void Agent::begin_epoch(const Hello& hello) {
  link_.restart();
  take_identity(hello);
  link_.send(FrameType::hello, encode(Welcome{}));
  beat(hello.heartbeat);
}

void Agent::configure(Configuration configuration) {
  if (configuration.variables) executor_.environment.set_variables(std::move(*configuration.variables));
  if (configuration.secrets) executor_.secrets = compile_secrets(*configuration.secrets);
  if (configuration.ca_certificates) trust_certificates(*configuration.ca_certificates);
  if (configuration.power_off_after) {
    deadline_.start(*configuration.power_off_after, [this] { power_off("the hard deadline has come"); });
  }
}

void Agent::beat(Duration interval) {
  heartbeat_.start(interval, [this, interval] {
    link_.send(FrameType::heartbeat, encode(sampler_.sample()));
    executor_.cgroups.remove_emptied();
    beat(interval);
  });
}

// After the answer nothing is sent and no timer runs until the next hello, so the VM can be saved.
void Agent::quiesce() {
  heartbeat_.cancel();
  deadline_.cancel();
  executor_.environment.forget_history();
  ::sync();
  link_.send(FrameType::quiesce);
}

void Agent::power_off(std::string_view why) {
  write_all(STDERR_FILENO, fmt::format("sandglass-agent: powering off: {}\n", why));
  executor_.confinement.unconfined([] { ::reboot(RB_POWER_OFF); });
}

}  // namespace sandglass
