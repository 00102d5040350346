// The part of Sandboxes in which one VM comes of another: snapshots, forks, branches, resumes and resizes.
#include <fmt/core.h>

#include "common/base/text.hpp"
#include "supervisor/policy/placement.hpp"
#include "supervisor/policy/time.hpp"
#include "supervisor/service/cells.hpp"
#include "supervisor/service/ledger.hpp"
#include "supervisor/service/sandboxes.hpp"
#include "supervisor/service/saved_vms.hpp"

namespace sandglass {
namespace {

// Also the operator's forks are in their parent's account.
Principal owner_of(const SandboxRecord& sandbox, const Principal& who) {
  return {sandbox.account, who.project, who.key};
}

CreateRequest request_for_heir(const Ancestor& ancestor) {
  CreateRequest request{spec_for_heir(ancestor.saved.heritage.spec)};
  request.spec.project = ancestor.record.project;
  return request;
}

}  // namespace

SnapshotRecord Sandboxes::snapshot(LiveSandbox& sandbox, const SnapshotRequest& request, Caller caller) {
  return SnapshotDraft(home_, sandbox, request, caller).keep("snap" + random_id(12));
}

Sandboxes::Many Sandboxes::fork(const Principal& who, LiveSandbox& parent, const ForkRequest& request, Caller caller) {
  if (request.count < 1 || request.count > max_forks)
    throw Error(Code::invalid_argument, fmt::format("a call makes from 1 to {} forks", max_forks), "/count");
  const auto owner = owner_of(parent.record(), who);
  Intake intake(home_, owner);
  const SnapshotDraft draft(home_, parent, {.memory = request.memory}, caller, true);
  const auto ancestor = std::make_shared<Ancestor>(draft.ancestor());
  mark_unflushed(ancestor->folder);
  auto one = request_for_heir(*ancestor);
  one.queue = request.queue;
  if (request.timeout) one.spec.timeout = request.timeout;
  std::vector<Submission> submissions;
  while (submissions.size() < request.count) submissions.push_back(intake.prepare(one, ancestor));
  return submit(owner, intake, std::move(submissions));
}

// The ids follow from the run's, so a supervisor that is killed in the middle makes nothing twice.
void Sandboxes::succeed(LiveSandbox& run) {
  const auto parent = run.record();
  SnapshotDraft draft(home_, run);
  const auto& spec = draft.ancestor().saved.heritage.spec;
  const auto snapshot = spec.keeping.snapshot ? std::optional("snap" + parent.id) : std::nullopt;
  if (snapshot && !home_.store.snapshot(*snapshot)) draft.keep(*snapshot);
  const auto ancestor = std::make_shared<Ancestor>(draft.ancestor());
  ancestor->record.id = snapshot.value_or(parent.id);
  const Principal owner{.account = parent.account, .key = "of " + parent.id};
  Intake intake(home_, owner);
  std::vector<Submission> submissions;
  for (const auto& branch : spec.branches) {
    auto one = request_for_heir(*ancestor);
    one.spec.steps = branch.steps;
    for (auto& step : one.spec.steps) step.timeout = step.timeout.value_or(config()->time.short_step);
    one.spec.labels["name"] = branch.name;
    one.request_id = fmt::format("{}.branch.{}", parent.id, submissions.size());
    one.confirm = true;
    submissions.emplace_back(intake.prepare(std::move(one), ancestor)).record.batch = parent.id;
  }
  const auto branches = submit(owner, intake, std::move(submissions), false);
  save(home_, run, Durability::crash, [&](SandboxRecord& record) {
    record.snapshot = snapshot;
    for (const auto& branch : branches) record.branches[branch->record().labels.at("name")] = branch->record().id;
  });
}

void Sandboxes::resume(LiveSandbox& sandbox, const ResumeRequest& request, Caller caller) const {
  const auto terms = terms_of(*config(), sandbox.record().account);
  if (request.timeout) time_limit_for(request.timeout, terms.policy, terms.plan);
  sandbox.running_directory(caller, request);
}

Resized Sandboxes::resize(const Principal& who, const std::shared_ptr<LiveSandbox>& sandbox,
                          const ResizeRequest& request, Caller caller) {
  const auto before = sandbox->record();
  home_.expect_no_drain();
  if (!before.progress.steps.empty()) throw Error(Code::conflict, "a run keeps its class; use `rerun --class`");
  auto allocation = Intake(home_, owner_of(before, who)).allocation_for(request.size, before.size.disk);
  allocation.size = size_on(before.architecture, allocation.size_class, allocation.size);
  if (encode(allocation.size) == encode(before.size)) return {before};
  Resized resized;
  if (!request.clean) resized.lost_variables = store_variables(sandbox, config()->snapshots.variables, caller);
  sandbox->running_directory(caller);
  pause_sandbox(home_, *sandbox, {.memory = false}, caller, false, [&] {
    save(home_, *sandbox, Durability::power_cut, [&](SandboxRecord& record) {
      record.size_class = allocation.size_class;
      record.size = allocation.size;
      record.price = allocation.price;
    });
  });
  sandbox->running_directory(caller);
  if (!request.clean) std::ranges::move(load_variables(sandbox, caller), std::back_inserter(resized.lost_variables));
  resized.sandbox = sandbox->record();
  return resized;
}

}  // namespace sandglass
