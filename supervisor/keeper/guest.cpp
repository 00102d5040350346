#include "supervisor/keeper/guest.hpp"

#include <fmt/core.h>

#include <utility>

#include "common/base/text.hpp"

namespace sandglass {
namespace {

constexpr LogLimits console_limits{1_MiB, 2_MiB};

std::int64_t unix_microseconds() { return std::chrono::system_clock::now().time_since_epoch() / 1us; }

}  // namespace

Guest::Guest(const Premises& premises, Fd console, const Redactor& redactor, Handlers handlers)
    : loop_(premises.loop),
      hostname_(premises.orders.id),
      rules_(premises.orders.config.time),
      handlers_(std::move(handlers)),
      console_(loop_, std::move(console), console_limits, [] {}),
      console_masker_(redactor),
      qemu_(premises.qemu),
      link_(loop_,
            qemu_.attend(
                {.on_running =
                     [this] {
                       greet();
                       if (handlers_.on_greeting) handlers_.on_greeting();
                     },
                 .on_console =
                     [this](std::string_view text) { console_.add(0, LogKind::out, console_masker_.feed(text)); },
                 .on_loss = [this](Qemu::Loss loss, const std::string& detail) { on_qemu_loss(loss, detail); }}),
            Link::Side::keeper,
            {.on_frame = [this](const Frame& frame) { on_frame(frame); },
             .accept = handlers_.accept,
             .on_end = [this](const std::exception* cause) { on_link_end(cause); }}),
      timer_(loop_),
      lease_(rules_),
      clock_is_late_(!is_incoming(premises.orders.boot.start)),
      was_at_work_(premises.orders.boot.saved_memory) {
  link_.use_mailbox(duplicate(premises.files.at(slot::mailbox).get()));
  timer_.start(rules_.first_contact, [this] {
    lose({.message = fmt::format("the agent made no contact within {}", to_text(rules_.first_contact))});
  });
}

void Guest::greet() {
  link_.send(FrameType::hello,
             encode(Hello{.entropy = random_bytes(64),
                          .unix_microseconds = unix_microseconds(),
                          .hostname = hostname_,
                          .heartbeat = rules_.heartbeat,
                          .streams = was_at_work_ ? std::optional(link_.stream_numbers()) : std::nullopt}));
}

void Guest::on_frame(const Frame& frame) {
  if (frame.type == FrameType::hello && !contact_at_) {
    on_welcome(decode<Welcome>(frame.payload));
  } else if (frame.type == FrameType::heartbeat) {
    on_heartbeat(decode<Usage>(frame.payload));
  } else if (frame.type == FrameType::quiesce && on_quiet_) {
    timer_.cancel();
    std::exchange(on_quiet_, nullptr)();
  } else {
    violation("a frame out of order");
  }
}

void Guest::on_welcome(const Welcome& welcome) {
  if (welcome.version < 1) violation("an unknown protocol version");
  // The first hello waited while the guest booted, and the time in it has passed.
  if (std::exchange(clock_is_late_, false)) {
    greet();
    return;
  }
  contact_at_ = steady_now();
  tick();
  handlers_.on_contact();
}

void Guest::on_heartbeat(const Usage& usage) {
  const auto due = contact_at_ ? elapsed_since(*contact_at_) / rules_.heartbeat : 0;
  if (++heartbeats_ > 2 * due + 100) violation("a flood of heartbeats");
  lease_.renew();
  handlers_.on_heartbeat(usage);
}

void Guest::tick() {
  timer_.start(rules_.heartbeat, [this] {
    link_.read_waiting_frames();
    if (lost_ || (link_.is_held() && !on_quiet_)) return;
    if (lease_.tick()) {
      tick();
    } else if (qemu_.is_stopped()) {
      lose({SandboxEnd::lease_lost, Fault::platform, "QEMU was stopped for a whole lease of " + to_text(rules_.lease)});
    } else {
      lose({SandboxEnd::lease_lost, Fault::workload, "the guest sent no heartbeat for " + to_text(rules_.lease)});
    }
  });
}

// The port closes only when QEMU exits, and that says why.
void Guest::on_link_end(const std::exception* cause) {
  if (cause == nullptr) return;
  const auto* error = dynamic_cast<const Error*>(cause);
  if (error != nullptr && (error->code() == Code::protocol_violation || error->code() == Code::invalid_argument)) {
    lose({SandboxEnd::vm_lost, Fault::workload, fmt::format("the guest broke the protocol: {}", cause->what())});
  } else {
    lose({SandboxEnd::host_fault, Fault::platform, cause->what()});
  }
}

void Guest::on_qemu_loss(Qemu::Loss loss, const std::string& detail) {
  link_.read_waiting_frames();
  if (loss == Qemu::Loss::guest_stopped) lose({SandboxEnd::vm_lost, Fault::workload, "the guest " + detail});
  if (loss == Qemu::Loss::qemu_failed) lose({SandboxEnd::vm_lost, Fault::platform, detail});
  if (loss == Qemu::Loss::host_failed)
    lose({SandboxEnd::host_fault, Fault::platform, "QEMU paused the guest: " + detail});
}

void Guest::lose(Ending ending) {
  if (std::exchange(lost_, true)) return;
  if (!contact_at_) ending = {SandboxEnd::boot_failed, Fault::platform, ending.message};
  handlers_.on_loss(ending);
}

void Guest::save(const Fd& state, Callback on_saved) {
  // The kernel has timers to run after writing its files out. Every clone would have to run them.
  static constexpr auto settling_time = 300ms;
  quiesce({}, [this, &state, on_saved = std::move(on_saved)] {
    timer_.start(settling_time, [this, &state, on_saved] {
      qemu_.migrate(state, [this, on_saved](const std::optional<std::string>& failure) {
        failure ? lose({.message = *failure}) : on_saved();
      });
    });
  });
}

void Guest::quiesce(const Quiescence& request, Callback on_quiet) {
  on_quiet_ = std::move(on_quiet);
  link_.send(FrameType::quiesce, encode(request));
  link_.hold();
}

void Guest::wake() {
  qemu_.go_on();
  configure({.unix_microseconds = unix_microseconds()});
  link_.release();
  lease_.renew();
  tick();
}

void Guest::destroy() {
  lost_ = true;
  timer_.cancel();
  qemu_.destroy();
  link_.abandon();
  console_.add(0, LogKind::out, console_masker_.finish());
  console_.finish();
}

}  // namespace sandglass
