#include "supervisor/service/launch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "common/base/text.hpp"
#include "supervisor/service/hooks.hpp"

namespace sandglass {
namespace {

// The texts that a run needs as they were written.
void for_each_text(SandboxSpec& spec, const std::function<void(std::string&)>& visit) {
  visit(spec.project);
  std::ranges::for_each(spec.bundle, visit);
  std::ranges::for_each(spec.network.allow, visit);
  for (auto& secret : spec.secrets) {
    visit(secret.name);
    std::ranges::for_each(secret.users, visit);
  }
  for (auto& branch : spec.branches) visit(branch.name);
  for (auto* text : {&spec.source.repo, &spec.source.commit}) {
    if (*text) visit(**text);
  }
  for (const auto& [pointer, steps] : step_lists(spec)) {
    for (auto& step : const_cast<std::vector<Step>&>(*steps)) {
      for (auto* text : {&step.name, &step.run, &step.user}) {
        if (*text) visit(**text);
      }
      std::ranges::for_each(step.argv, visit);
      if (step.network) std::ranges::for_each(step.network->allow, visit);
    }
  }
}

std::vector<std::string> values_not_kept(const StoredRun& run) {
  std::vector<std::string> missing;
  for (const auto& secret : run.spec.secrets) {
    if (std::ranges::count(run.project_secrets, secret.name) == 0) missing.push_back("the secret " + secret.name);
  }
  for (const auto* env : environments_of(run.spec)) {
    for (const auto& entry : *env) missing.push_back("the variable " + entry.first);
  }
  if (run.masked) missing.emplace_back("a masked part of its run file");
  return missing;
}

}  // namespace

StoredRun fit_to_keep(const SandboxSpec& spec, const Redactor& redactor) {
  StoredRun run{spec};
  for_each_text(run.spec, [&](std::string& text) {
    const auto original = std::exchange(text, masked(redactor.secrets(), Shapes::mask, text));
    run.masked = run.masked || text != original;
  });
  const auto hide_all = [&](StringMap& map, bool keep_values) {
    for (const auto& [key, value] : std::exchange(map, {})) map[redactor(key)] = keep_values ? redactor(value) : "";
  };
  hide_all(run.spec.labels, true);
  for (const auto* env : environments_of(run.spec)) hide_all(const_cast<StringMap&>(*env), false);
  return run;
}

SandboxSpec with_steps(SandboxSpec spec, const std::function<bool(const std::string&)>& wanted) {
  const auto all = all_steps(spec);
  const auto steps = std::span(all).subspan(spec.setup.size());
  spec.setup.assign(all.begin(), all.end() - std::ssize(steps));
  spec.steps.clear();
  std::ranges::copy_if(steps, std::back_inserter(spec.steps), [&](const Step& step) { return wanted(*step.name); });
  return spec;
}

Launch launch_for(Home& home, const SandboxRecord& sandbox, const Config& config) {
  if (auto launch = home.vault.get(sandbox.id)) return std::move(*launch);
  const auto run = home.store.run_of(sandbox.id);
  if (const auto missing = values_not_kept(run); !missing.empty()) {
    throw Error(
        Code::secret_not_granted,
        fmt::format("the host restarted while it was queued, which lost {}; submit it again", join(missing, ", ")));
  }
  Launch launch{with_steps(run.spec, [&](const std::string& name) {
    return std::ranges::count(sandbox.progress.steps, name, &CommandRecord::name) > 0;
  })};
  if (run.check) launch.spec.branches.clear();
  for (const auto& name : run.project_secrets) {
    launch.secret_values[name] = project_secret(config, sandbox.account, sandbox.project, name);
  }
  home.vault.put(sandbox.id, launch);
  return launch;
}

}  // namespace sandglass
