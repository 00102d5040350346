// What follows when a VM does not boot, or a run is lost.
#pragma once

#include "supervisor/spec/principal.hpp"
#include "supervisor/spec/team.hpp"

namespace sandglass {

// How long after a failed boot the run may try again, if it may.
std::optional<Duration> boot_retry_delay(std::uint32_t attempts, bool vm_was_created, const TimeRules& rules);

// The platform took the VM away after it was ready.
bool vanished(const Progression& progress);
// It had steps, and nobody knows how far the one in progress got.
bool is_lost_run(const Progression& progress);

std::optional<std::string> doubt_about_secret(const std::string& name, const Config& config);
// Why this run could change something outside its VM, from its secrets and the addresses in its environment. The texts
// name variables and never show a value.
std::vector<std::string> doubts_about(const SandboxSpec& spec, const Config& config);

struct Evidence {
  std::optional<StoredRun> run;         // If it is readable.
  std::optional<bool> reached_outside;  // If the keeper's folder is.
};

// Acknowledged by Sandglass if there is no doubt.
Loss judge_loss(const Evidence& evidence);
// What was established about a loss with no doubt.
std::vector<std::string> grounds_to_acknowledge(const StoredRun& run);

// Throws unless a run may start in a project whose run `lost` nobody has acknowledged.
void check_start_after_loss(const std::string& lost, const Principal& who, bool confirmed);

}  // namespace sandglass
