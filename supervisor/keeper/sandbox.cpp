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

// A later variable outranks an earlier one of the same name.
std::vector<Variable> plain_variables(const SandboxSpec& spec, bool has_own_certificates) {
  std::vector<Variable> variables;
  // These tools would otherwise trust only the certificates that they bring.
  for (const char* name : {"NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "SSL_CERT_FILE"}) {
    if (has_own_certificates) variables.push_back({name, ca_bundle_path});
  }
  for (const auto& [name, value] : spec.env) variables.push_back({name, value});
  for (const auto& [name, value] : spec.runner_env) variables.push_back({name, value, {runner_user}});
  for (const auto& [name, value] : spec.agent_env) variables.push_back({name, value, {agent_user}});
  return variables;
}

}  // namespace

Sandbox::Sandbox(Premises& premises, Handlers handlers)
    : premises_(premises),
      orders_(premises.orders),
      handlers_(std::move(handlers)),
      status_{.progress = orders_.progress},
      variables_(plain_variables(orders_.spec, !premises.ca_certificates.empty())),
      redactor_(values_to_hide(orders_.spec, orders_.secret_values)),
      log_(premises.loop, open_file(keeper_file::log, O_WRONLY | O_CREAT | O_TRUNC, 0600, premises.directory),
           orders_.config.log, handlers_.on_activity),
      egress_(premises.loop, orders_.config.network, orders_.spec.network, premises.directory, redactor_),
      guest_(premises.loop, orders_, std::exchange(premises.files, {}), premises.directory, redactor_,
             {.on_contact = [this] { on_contact(); },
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
      director_(orders_.spec, {.guest = guest_,
                               .commands = commands_,
                               .egress = egress_,
                               .records = status_.progress.steps,
                               .reason_to_stop = [this] { return reason_to_start_no_step(); },
                               .on_change = [this] { publish(); },
                               .hand_in = [this](Callback on_done) { hand_in(false, std::move(on_done)); },
                               .on_end = [this](const Ending& ending) { end(ending); }}),
      winding_up_(premises.loop, [this] { wind_up(); }),
      timer_(premises.loop),
      wind_down_timer_(premises.loop) {
  for (const auto& [name, value] : orders_.secret_values) declared_.push_back(value);
  for (const auto& [name, users] : orders_.spec.secrets)
    variables_.push_back({name, orders_.secret_values.at(name), users});
  auto& progress = status_.progress;
  progress.state = SandboxState::booting;
  progress.keeper_pid = ::getpid();
  progress.qemu_pid = guest_.qemu_pid();
  progress.deadline_at = wall_now() + boot_deadline(orders_.config.time);
  publish();
}

void Sandbox::on_contact() {
  if (!premises_.ca_certificates.empty()) guest_.configure({.ca_certificates = premises_.ca_certificates});
  if (orders_.spec.setup.empty()) egress_.end_setup();
  send_secrets();
  if (!premises_.source) {
    on_ready();
    return;
  }
  const ToolRequest unpack{Tool::unpack, workspace_path};
  upload_.emplace(guest_, unpack, runner_user, std::move(premises_.source),
                  [this](const std::optional<Error>& failure) {
                    if (ending_) return;
                    if (!failure) {
                      on_ready();
                      return;
                    }
                    end({SandboxEnd::failed, failure->code() == Code::disk_full ? Fault::limit : Fault::workload,
                         fmt::format("the source could not be copied in: {}", failure->what())});
                  });
}

void Sandbox::send_secrets() { guest_.configure({.variables = variables_, .secrets = declared_}); }

void Sandbox::on_ready() {
  ::unlinkat(premises_.directory, keeper_file::source, 0);
  if (!orders_.spec.bundle.empty()) {
    status_.progress.bundle = bundle_.emplace(guest_, orders_, premises_.directory, redactor_).summary();
  }
  ready_at_ = steady_now();
  status_.progress.state = SandboxState::running;
  status_.progress.ready_at = wall_now();
  keep_time();
  if (orders_.spec.is_run()) director_.start();
}

void Sandbox::keep_time() {
  auto& progress = status_.progress;
  schedule_ = schedule_for(progress.time_limit, orders_.config.time);
  const auto age = elapsed_since(ready_at_);
  premises_.deadline.move_to(schedule_.hard_deadline - age);
  guest_.configure({.power_off_after = schedule_.hard_deadline - age});
  timer_.start(schedule_.limit - age, [this] {
    end({SandboxEnd::time_limit, Fault::limit, "the time limit of " + to_text(schedule_.limit) + " was reached"});
  });
  progress.ends_at = *progress.ready_at + schedule_.limit;
  progress.deadline_at = *progress.ready_at + schedule_.hard_deadline;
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
    if (std::ranges::count(declared_, secret.value) == 0) declared_.push_back(secret.value);
    std::erase_if(variables_, [&](const Variable& old) { return old.name == secret.name; });
    variables_.push_back(secret);
  }
  send_secrets();
}

void Sandbox::set_network(const NetworkPolicy& policy) {
  expect_running();
  egress_.set_policy(policy);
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
  bundle_->collect(declared_, last, [this, on_done = std::move(on_done)] {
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
  ending_ = {ending.reason, ending.fault, redactor_(ending.message)};
  director_.halt();
  commands_.stop_all(ending.reason == SandboxEnd::time_limit ? CommandEnd::timeout : CommandEnd::cancelled);
  const auto left = schedule_.hard_deadline - closing_time - elapsed_since(ready_at_);
  timer_.start(std::min(left, orders_.config.time.deadline_grace),
               [this] { end_at_once({.message = "the guest took too long"}); });
  winding_up_.schedule();
}

void Sandbox::wind_up() {
  if (destroyed_ || commands_.any_running() || std::exchange(collecting_, true)) return;
  hand_in(true, [this] { timer_.start(0s, [this] { end_at_once(*ending_); }); });
}

void Sandbox::end_at_once(const Ending& ending) {
  if (std::exchange(destroyed_, true)) return;
  const auto cause = redactor_(ending.message);
  if (!ending_) ending_ = {ending.reason, ending.fault, cause};
  timer_.cancel();
  director_.halt();
  try {
    if (bundle_) bundle_->close(cause);
    guest_.destroy();
    log_.finish();
  } catch (const Error& error) {
    ending_ = {SandboxEnd::host_fault, Fault::platform, error.what()};
  }
  if (bundle_) status_.progress.bundle = bundle_->summary();
  status_.progress.end(*ending_, wall_now());
  handlers_.on_ended();
  publish();
}

// The watchers are told first: they can still learn of an ending that a full disk keeps out of the file.
void Sandbox::publish() {
  handlers_.on_status();
  replace_file(keeper_file::status, encode(status_, Encoding::json), 0600, premises_.directory);
}

}  // namespace sandglass
