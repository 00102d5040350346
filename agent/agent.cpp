#include "agent/agent.hpp"

#include <fmt/core.h>
#include <sys/reboot.h>
#include <unistd.h>

#include <linux/fs.h>
#include <sys/ioctl.h>
#include <future>
#include <utility>
#include "agent/boot/devices.hpp"
#include "agent/boot/identity.hpp"
#include "agent/net/setup.hpp"

namespace sandglass {

namespace {

// Freezing waits for three grace periods of RCU, which take most of its time unless they are hurried.
bool freeze(const Fd& disk) {
  const Fd hurry(::open("/sys/kernel/rcu_expedited", O_WRONLY | O_CLOEXEC));
  std::ignore = ::pwrite(hurry.get(), "1", 1, 0);
  const bool frozen = ::ioctl(disk.get(), FIFREEZE, 0) == 0;
  std::ignore = ::pwrite(hurry.get(), "0", 1, 0);
  return frozen;
}

}  // namespace

Agent::Agent(Fd own_program, Fd port)
    : executor_(loop_, std::move(own_program)),
      link_(loop_, std::move(port), Link::Side::agent,
            {.on_frame = [this](const Frame& frame) { on_frame(frame); },
             .accept = [this](std::string_view /*request*/) { return std::make_shared<Command>(executor_); },
             .on_end = [this](const auto* cause) { power_off(cause ? cause->what() : "the keeper is gone"); }}),
      outbound_(loop_, link_, executor_.accounts),
      lookups_(loop_, link_) {
  link_.use_mailbox(open_disk(mailbox_serial));
}

void Agent::run() { loop_.run(); }

void Agent::on_frame(const Frame& frame) {
  if (frame.type == FrameType::hello) begin_epoch(decode<Hello>(frame.payload));
  if (frame.type == FrameType::configure) configure(decode<Configuration>(frame.payload));
  if (frame.type == FrameType::quiesce) quiesce(decode<Quiescence>(frame.payload));
}

void Agent::begin_epoch(const Hello& hello) {
  link_.restart(hello.streams.value_or(std::vector<std::uint32_t>()));
  if (!hello.streams) executor_.environment.forget_history();
  // The keeper sends nothing of a user's before the answer. To a template's clone it may send a rehearsal, beside which
  // the identity is taken on another core.
  const auto when = std::exchange(is_template_, false) ? std::launch::async : std::launch::deferred;
  loop_.post([this, taken = std::async(when, take_identity, hello).share()] {
    taken.get();
    link_.send(FrameType::hello, encode(Welcome{}));
  });
  heartbeat_interval_ = hello.heartbeat;
  beat();
}

void Agent::configure(Configuration configuration) {
  if (configuration.variables) executor_.environment.set_variables(std::move(*configuration.variables));
  if (configuration.secrets) executor_.secrets = compile_secrets(*configuration.secrets);
  if (configuration.ca_certificates) trust_certificates(*configuration.ca_certificates);
  if (configuration.unix_microseconds) set_clock(*configuration.unix_microseconds);
  if (configuration.distrust_workspace) executor_.environment.distrust_workspace();
  if (configuration.power_off_after) {
    deadline_.start(*configuration.power_off_after, [this] { power_off("the hard deadline has come"); });
  }
}

void Agent::beat() {
  heartbeat_.start(heartbeat_interval_, [this] {
    link_.send(FrameType::heartbeat, encode(sampler_.sample()));
    executor_.cgroups.remove_emptied();
    beat();
  });
}

// The VM is saved while this waits. Whichever keeper wakes it sets a new deadline.
void Agent::quiesce(const Quiescence& request) {
  deadline_.cancel();
  is_template_ = request.disk == DiskCare::flush;
  const Fd disk = open_file("/", O_RDONLY);
  const bool frozen = request.disk == DiskCare::freeze && freeze(disk);
  if (!frozen && request.disk != DiskCare::none) ::sync();
  link_.send(FrameType::quiesce);
  link_.await_peer();
  if (frozen) ::ioctl(disk.get(), FITHAW, 0);
}

void Agent::power_off(std::string_view why) {
  write_all(STDERR_FILENO, fmt::format("sandglass-agent: powering off: {}\n", why));
  executor_.confinement.unconfined([] { ::reboot(RB_POWER_OFF); });
}

}  // namespace sandglass
