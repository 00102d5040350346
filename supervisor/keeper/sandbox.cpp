#include "supervisor/keeper/sandbox.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "common/base/files.hpp"

namespace sandglass {
namespace {

// Left before the hard deadline for destroying the VM and writing the record.
constexpr auto closing_time = 1s;

bool resumes(const Orders& orders) { return orders.progress.paused_at.has_value(); }

}  // namespace

Sandbox::Sandbox(Premises& premises, Handlers handlers)
    : premises_(premises),
      orders_(premises.orders),
      handlers_(std::move(handlers)),
      status_{.progress = orders_.progress},
      variables_(orders_, !orders_.ca_certificates.empty()),
      network_(orders_.spec.network),
      redactor_(values_to_hide(orders_)),
      log_(premises.loop, premises.open_record(keeper_file::log), orders_.config.log, handlers_.on_activity,
           resumes(orders_) ? orders_.heritage.value().logged : 0),
      egress_(premises.loop, orders_.config.network, orders_.spec.network, premises.directory, redactor_),
      guest_(premises, premises.open_record(keeper_file::console), redactor_,
             {.on_greeting = [this] { rehearse(); },
              .on_contact = [this] { on_contact(); },
              .on_heartbeat =
                  [this](const Usage& usage) {
                    usage_ = usage;
                    usage_log_.add(usage);
                    handlers_.on_activity();
                  },
              .accept = [this](std::string_view request) { return egress_.accept(request); },
              .on_loss = [this](const Ending& ending) { end_at_once(ending); }}),
      commands_({guest_, redactor_, log_, egress_, ending_},
                [this] {
                  if (ending_) winding_up_.schedule();
                }),
      arrival_(premises, guest_, egress_, redactor_),
      cache_(premises, guest_, redactor_, log_),
      director_(orders_.spec, orders_.heritage ? orders_.heritage->workspace : WorkspaceHistory{},
                {.guest = guest_,
                 .commands = commands_,
                 .egress = egress_,
                 .cache = cache_,
                 .progress = status_.progress,
                 .reason_to_stop = [this] { return reason_to_start_no_step(); },
                 .on_change = [this] { publish(); },
                 .hand_in = [this](Callback on_done) { hand_in(false, std::move(on_done)); },
                 .on_end = [this](const Ending& ending) { on_steps_end(ending); }}),
      winding_up_(premises.loop, [this] { wind_up(); }),
      timer_(premises.loop),
      wind_down_timer_(premises.loop) {
  if (orders_.notice) log_.add(0, LogKind::note, *orders_.notice);
  if (orders_.heritage) commands_.inherit(*orders_.heritage, !resumes(orders_), orders_.boot.saved_memory);
  auto& progress = status_.progress;
  progress.state = SandboxState::booting;
  progress.keeper_pid = ::getpid();
  progress.qemu_pid = guest_.qemu_pid();
  progress.deadline_at = wall_now() + boot_deadline(orders_.config.time);
  publish();
}

// An emulator translates all the code of a first command anew. This has it begin while the guest takes its identity.
void Sandbox::rehearse() {
  const auto& boot = orders_.boot;
  if (boot.machine.accelerator == Accelerator::emulation && boot.start == Start::restore && !orders_.heritage &&
      !premises_.is_warm)
    GuestProcess::start(guest_, {.argv = {"/bin/true"}, .user = "root"},
                        {.on_result = [](const CommandResult& /*result*/) {}});
}

void Sandbox::on_contact() {
  if (!orders_.ca_certificates.empty() && !orders_.boot.saved_memory)
    guest_.configure({.ca_certificates = orders_.ca_certificates});
  if (director_.history().touched) guest_.configure({.distrust_workspace = true});
  if (orders_.spec.setup.empty() && !orders_.spec.source.repo) egress_.end_setup();
  send_secrets();
  commands_.wake_all();
  arrival_.start([this](const std::optional<Ending>& failure) { on_arrival(failure); });
}

void Sandbox::send_secrets() { guest_.configure({.variables = variables_.all, .secrets = variables_.declared}); }

void Sandbox::on_arrival(const std::optional<Ending>& failure) {
  if (ending_) return;
  if (failure) return end(*failure);
  if (arrival_.checkout()) status_.progress.checkout = arrival_.checkout();
  if (orders_.spec.setup.empty()) egress_.end_setup();
  cache_.restore([this] {
    if (!ending_) on_ready();
  });
}

void Sandbox::on_ready() {
  auto& progress = status_.progress;
  ::unlinkat(premises_.directory, keeper_file::source, 0);
  premises_.files.pages.reset();
  if (!orders_.spec.bundle.empty() && orders_.spec.branches.empty()) {
    const BundleRequest request{orders_.spec.bundle, orders_.config.bundle};
    progress.bundle = bundle_.emplace(guest_, request, premises_.directory, redactor_).summary();
  }
  ready_at_ = steady_now() - progress.time_used;
  progress.state = SandboxState::running;
  progress.ready_at = wall_now();
  progress.paused_at.reset();
  keep_time();
  if (orders_.spec.is_run()) director_.start();
}

void Sandbox::keep_time() {
  auto& progress = status_.progress;
  schedule_ = schedule_for(progress.time_limit, orders_.config.time);
  const auto age = elapsed_since(ready_at_);
  premises_.deadline.move_to(schedule_.hard_deadline - age);
  guest_.configure({.power_off_after = schedule_.hard_deadline - age});
  timer_.start(schedule_.limit - age, [this] { on_limit(); });
  progress.ends_at = *progress.ready_at - progress.time_used + schedule_.limit;
  progress.deadline_at = *progress.ready_at - progress.time_used + schedule_.hard_deadline;
  publish();
}

void Sandbox::on_limit() {
  const Ending ending{SandboxEnd::time_limit, Fault::limit,
                      "the time limit of " + to_text(schedule_.limit) + " was reached"};
  if (orders_.spec.keeping.pause_at_limit && !saving_) {
    save({"at-limit", orders_.memory_to_save, false, true}, [this, ending](const auto& failure) {
      if (failure) end(ending);
    });
  } else if (!orders_.spec.keeping.pause_at_limit) {
    end(ending);
  }
}

void Sandbox::on_steps_end(const Ending& ending) {
  if (ending.reason != SandboxEnd::succeeded || !orders_.spec.is_saved_after_steps()) return end(ending);
  if (saving_) {
    put_off_steps_end_ = ending;
    return;
  }
  save({"after-steps", orders_.memory_to_save, orders_.spec.keeping.snapshot, true}, [this](const auto& failure) {
    if (failure) end({.message = "the state after the steps could not be saved: " + *failure});
  });
}

void Sandbox::save(const SaveOrder& order, const OnDone& on_done) {
  expect_running();
  if (saving_) throw Error(Code::conflict, "the sandbox is being saved already; try again");
  if (!saver_) saver_.emplace(premises_, guest_, redactor_, [this] { return heritage(); });
  saving_ = order;
  on_saved_ = on_done;
  const auto begin = [this] {
    if (!destroyed_) saver_->save(*saving_, variables_.declared, [this](const auto& failure) { on_saved(failure); });
  };
  order.pause ? hand_in(true, begin) : begin();
}

Heritage Sandbox::heritage() const {
  Heritage heritage{orders_.id,          orders_.spec,        variables_.all,
                    variables_.declared, redactor_.values(),  commands_.saved(),
                    log_.output_size(),  director_.history(), status_.progress.checkout};
  heritage.spec.network = network_;
  heritage.workspace.touched = heritage.workspace.touched || commands_.has_served_unprivileged_user();
  return heritage;
}

void Sandbox::on_saved(const std::optional<std::string>& failure) {
  if (destroyed_) return;
  if (std::exchange(saving_, std::nullopt)->pause && !failure) {
    become_paused();
  } else {
    keep_time();
  }
  std::exchange(on_saved_, nullptr)(failure);
  if (const auto ending = std::exchange(put_off_ending_, std::nullopt)) end(*ending);
  if (const auto ending = std::exchange(put_off_steps_end_, std::nullopt); ending && !ending_) on_steps_end(*ending);
}

void Sandbox::become_paused() {
  auto& progress = status_.progress;
  commands_.suspend_all();
  ending_ = {SandboxEnd::released, Fault::none, "the sandbox was paused"};
  destroy_vm(ending_->message);
  progress.paused_at = time_of_ending();
  // One that was paused at its limit has it all again.
  const auto age = elapsed_since(ready_at_);
  progress.time_used =
      age >= schedule_.limit && orders_.spec.keeping.pause_at_limit ? 0s : std::min(age, schedule_.limit);
  progress.state = SandboxState::paused;
  progress.ends_at = progress.deadline_at = std::nullopt;
  progress.keeper_pid = progress.qemu_pid = std::nullopt;
  handlers_.on_ended();
  publish();
}

void Sandbox::expect_running() const {
  if (ending_) throw sandbox_ended(status_.progress);
  if (status_.progress.state != SandboxState::running) throw Error(Code::conflict, "the sandbox is not ready yet");
}

void Sandbox::extend(Duration extension, std::optional<Duration> cap) {
  expect_running();
  status_.progress.time_limit = extended_limit(status_.progress.time_limit, extension, cap);
  keep_time();
}

void Sandbox::add_secrets(const std::vector<Variable>& secrets) {
  expect_running();
  for (const auto& secret : secrets) {
    redactor_.add({secret.value});
    variables_.add_secret(secret);
  }
  send_secrets();
}

void Sandbox::set_network(const NetworkPolicy& policy) {
  expect_running();
  egress_.set_policy(network_ = policy);
  status_.progress.network = policy;
  for (auto& entry : status_.progress.network.allow) entry = redactor_(entry);
  publish();
}

void Sandbox::wind_down(const Ending& ending) {
  if (winding_down_) return;
  winding_down_ = ending;
  const auto schedule = schedule_for(status_.progress.time_limit, orders_.config.time);
  wind_down_timer_.start(schedule.limit - schedule.wind_down, [this] { end(*winding_down_); });
}

std::optional<Ending> Sandbox::reason_to_start_no_step() const {
  if (winding_down_ || elapsed_since(ready_at_) < schedule_.wind_down) return winding_down_;
  return {{SandboxEnd::time_limit, Fault::limit, "the time limit was too near to start another step"}};
}

void Sandbox::hand_in(bool last, Callback on_done) {
  if (!bundle_) {
    on_done();
    return;
  }
  bundle_->collect(variables_.declared, last, [this, on_done = std::move(on_done)] {
    status_.progress.bundle = bundle_->summary();
    on_done();
  });
}

void Sandbox::end(const Ending& ending) {
  if (ending_) return;
  if (status_.progress.state != SandboxState::running) {
    end_at_once(ending);
    return;
  }
  bound_ending();
  if (saving_) {
    put_off_ending_ = put_off_ending_.value_or(ending);
    return;
  }
  ending_ = {ending.reason, ending.fault, redactor_(ending.message)};
  director_.halt();
  commands_.stop_all(ending.reason == SandboxEnd::time_limit ? CommandEnd::timeout : CommandEnd::cancelled);
  winding_up_.schedule();
}

void Sandbox::bound_ending() {
  const auto left = schedule_.hard_deadline - closing_time - elapsed_since(ready_at_);
  timer_.start(std::min(left, orders_.config.time.deadline_grace),
               [this] { end_at_once({.message = "the guest took too long"}); });
}

void Sandbox::wind_up() {
  if (destroyed_ || commands_.any_running() || std::exchange(collecting_, true)) return;
  hand_in(true, [this] { timer_.start(0s, [this] { end_at_once(*ending_); }); });
}

void Sandbox::end_at_once(const Ending& ending) {
  if (destroyed_) return;
  const auto cause = redactor_(ending.message);
  const auto first = put_off_ending_.value_or(ending);
  if (!ending_) ending_ = {first.reason, first.fault, redactor_(first.message)};
  try {
    destroy_vm(cause);
  } catch (const Error& error) {
    ending_ = {SandboxEnd::host_fault, Fault::platform, error.what()};
  }
  if (bundle_) status_.progress.bundle = bundle_->summary();
  status_.progress.end(*ending_, time_of_ending());
  if (on_saved_) std::exchange(on_saved_, nullptr)(ending_->message);
  handlers_.on_ended();
  publish();
}

void Sandbox::destroy_vm(const std::string& cause) {
  destroyed_ = true;
  timer_.cancel();
  director_.halt();
  if (bundle_) bundle_->close(cause);
  guest_.destroy();
  premises_.files = {};
  log_.finish();
}

// Counted on from when it was ready, as its limits are, so that a jump of the wall clock is not metered.
Timestamp Sandbox::time_of_ending() const {
  const auto& progress = status_.progress;
  return progress.ready_at ? *progress.ready_at - progress.time_used + elapsed_since(ready_at_) : wall_now();
}

// The watchers are told first: they can still learn of a status that a full disk keeps out of the file.
void Sandbox::publish() {
  handlers_.on_status();
  status_file_.write(status_);
}

}  // namespace sandglass
