#include "supervisor/service/intake.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/text.hpp"
#include "supervisor/host/sha256.hpp"
#include "supervisor/policy/advice.hpp"
#include "supervisor/policy/failures.hpp"
#include "supervisor/policy/placement.hpp"
#include "supervisor/policy/time.hpp"
#include "supervisor/service/hooks.hpp"
#include "supervisor/service/image_choice.hpp"
#include "supervisor/spec/containers.hpp"

namespace sandglass {
namespace {

constexpr std::size_t max_project_secrets = 100;

void check_request(const CreateRequest& request) {
  const auto& spec = request.spec;
  check_spec(spec);
  if (request.request_id) check_identifier(*request.request_id, "/request_id");
  if (spec.project.find('\0') != std::string::npos)
    throw Error(Code::invalid_argument, "the project has a NUL byte", "/project");
  if (spec.source.dir) {
    throw Error(Code::invalid_argument, R"(the server reads no folder; say "upload": true and send it)", "/source/dir");
  }
  if (request.check && spec.setup.empty()) throw Error(Code::invalid_argument, R"(there is no "setup" to check)");
  if (request.remaining && !request.retry_of) throw Error(Code::invalid_argument, R"("remaining" needs "retry_of")");
  if (request.project_secrets.size() > max_project_secrets) {
    throw Error(Code::invalid_argument,
                fmt::format("a run takes at most {} of its project's secrets", max_project_secrets));
  }
}

bool same_work(const SandboxSpec& one, const SandboxSpec& other) {
  return encode(all_steps(one)) == encode(all_steps(other));
}

// What the request leaves open is as it was in the saved VM.
void take_after(SandboxSpec& spec, const Ancestor& ancestor) {
  const auto& record = ancestor.record;
  if (spec.image != SandboxSpec{}.image && spec.image != record.image && spec.image != record.image_digest)
    throw Error(Code::invalid_argument, "the snapshot is of the image " + record.image + "; leave the image out",
                "/image");
  spec.image = record.image_digest;
  spec.keeping.from = record.id;
  if (!spec.size)
    spec.size = record.size_class == "custom" ? SizeRequest{.custom = record.size} : SizeRequest{record.size_class};
  if (spec.network.reach == Reach::internet) spec.network = ancestor.saved.heritage.spec.network;
}

}  // namespace

Error no_such_sandbox(const std::string& id) {
  return {Code::not_found, fmt::format("there is no sandbox {}; `sandglass ls --all` lists them", in_quotes(id))};
}

Intake::Intake(Home& home, Principal who)
    : home_(home),
      who_(std::move(who)),
      config_(home.fresh_config(who_)),
      terms_(terms_of(*config_, who_.account)),
      host_(home.room(config_->host)) {}

Submission Intake::prepare(CreateRequest request, std::shared_ptr<const Ancestor> ancestor) {
  auto& spec = request.spec;
  take_into_scope(spec);
  expand_containers(spec);
  check_request(request);
  if (spec.keeping.from && !ancestor)
    ancestor = std::make_shared<Ancestor>(ancestor_named(home_, who_, *spec.keeping.from));
  if (ancestor) take_after(spec, *ancestor);
  if (spec.keeping.idle_pause == 0s) spec.keeping.idle_pause = config_->time.idle_pause;
  fetch_project_secrets(request);
  check_secrets(spec.secrets, request.secret_values);
  check_steps_allowed(spec, terms_.policy);
  check_location(spec.location, *config_);

  Redactor redactor(values_to_hide(spec, request.secret_values));
  if (ancestor) redactor.add(ancestor->saved.heritage.hidden);
  Submission submission{
      {.run = fit_to_keep(spec, redactor)}, {spec, request.secret_values}, request.confirm, request.queue, ancestor};
  auto& [record, run, request_digest] = static_cast<NewRun&>(submission);
  run.check = request.check;
  run.project_secrets = request.project_secrets;
  for (const auto& doubt : doubts_about(spec, *config_)) run.doubts.push_back(redactor(doubt));
  if (ancestor && !ancestor->saved.heritage.variables.empty())
    run.doubts.emplace_back("it inherited variables or secrets");
  if (request.request_id) request_digest = sha256_of(*request.request_id);
  record = {
      .id = random_id(12),
      .account = who_.account,
      .project = who_.project.value_or(run.spec.project),
      .labels = run.spec.labels,
      .created_at = wall_now(),
      .attached = request.attached,
      .progress = {.time_limit = time_limit_for(spec.timeout, terms_.policy, terms_.plan), .network = run.spec.network},
      .setup_steps = static_cast<std::uint32_t>(spec.setup.size()),
      .location = config_->location,
      .from = spec.keeping.from,
      .idle_pause = spec.keeping.idle_pause};
  if (ancestor) record.progress.checkout = ancestor->record.checkout;
  set_size(record, spec, ancestor ? ancestor->record.size.disk : ByteSize{});
  if (const auto warning = slow_setup_warning(spec)) record.warnings.push_back(*warning);

  const auto image = image_for(home_, who_, request);
  record.size = size_on(image.architecture, record.size_class, record.size);
  record.image = image.name;
  record.image_digest = image.digest;
  record.architecture = image.architecture;

  if (request.check) submission.launch.spec.steps.clear();
  if (request.check) submission.launch.spec.branches.clear();
  if (request.retry_of) link_to_original(submission, request, redactor);
  for (const auto& step : all_steps(submission.launch.spec)) {
    record.progress.steps.emplace_back(redactor.describe(*step.name, command_for(step))).step = true;
  }
  return submission;
}

void Intake::take_into_scope(SandboxSpec& spec) const {
  if (!who_.project) return;
  if (spec.project == SandboxSpec{}.project) spec.project = *who_.project;
  if (spec.project != who_.project) {
    throw Error(Code::forbidden, "this key is only for the project " + in_quotes(*who_.project), "/project");
  }
}

void Intake::fetch_project_secrets(CreateRequest& request) {
  auto& known = project_secrets_[request.spec.project];
  for (const auto& name : request.project_secrets) {
    check_identifier(name, "/project_secrets");
    if (!known.contains(name)) known.emplace(name, project_secret(*config_, who_.account, request.spec.project, name));
    request.secret_values[name] = known.at(name);
  }
}

Allocation Intake::allocation_for(const std::optional<SizeRequest>& size, ByteSize least_disk) const {
  auto allocation = allocate(size, *config_);
  allocation.size.disk = std::max(allocation.size.disk, least_disk);
  if (const auto why = reason_too_large(allocation.size, terms_.plan, host_, config_->host)) {
    throw Error(Code::resources_exceed_limit,
                fmt::format("the class {} has {}, and {}; `sandglass limits` lists what fits", allocation.size_class,
                            describe(allocation.size), *why),
                "/class");
  }
  return allocation;
}

void Intake::set_size(SandboxRecord& record, const SandboxSpec& spec, ByteSize least_disk) const {
  auto allocation = allocation_for(spec.size, least_disk);
  if (spec.is_run() && !spec.keeping.from) {
    record.advice =
        advise(spec, allocation.size, home_.store.ended_runs(record.account, record.project, runs_to_learn_from),
               class_offers(*config_, terms_.plan, host_));
  }
  if (record.advice) {
    const auto advised = allocate(SizeRequest{record.advice->size_class}, *config_);
    record.advice->applied = may_apply_advice(spec, advised, record.progress.time_limit, terms_.policy,
                                              home_.spent(record.account, record.created_at));
    if (record.advice->applied) allocation = advised;
  }
  record.size_class = allocation.size_class;
  record.size = allocation.size;
  record.price = allocation.price;
}

void Intake::link_to_original(Submission& submission, const CreateRequest& request, const Redactor& redactor) const {
  auto& record = submission.record;
  const auto original = home_.store.find(*request.retry_of);
  if (!original || !who_.scope().covers(*original)) throw no_such_sandbox(*request.retry_of);
  const auto refuse = [&](const char* problem) {
    return Error(Code::conflict, fmt::format("{} {}", original->id, problem));
  };
  if (!Scope{record.account, record.project}.covers(*original))
    throw refuse("is of another account or project, where its retry belongs");
  if (!original->ended()) throw refuse("has not ended yet");
  record.retry_of = original->id;
  if (!request.remaining) return;
  if (!same_work(submission.run.spec, home_.store.run_of(original->id).spec)) {
    throw refuse("had other steps than these, so which remain is unknown; leave out --remaining");
  }
  auto& spec = submission.launch.spec = with_steps(submission.launch.spec, [&](const std::string& name) {
    const auto step = std::ranges::find(original->progress.steps, redactor(name), &CommandRecord::name);
    return step != original->progress.steps.end() && step->state == CommandState::skipped;
  });
  if (spec.steps.empty()) throw refuse("has no step that did not start; leave out --remaining to run it all again");
  record.free = vanished(original->progress) && record.price <= original->price;
}

std::optional<std::string> Intake::earlier_for(const Submission& submission) const {
  const auto& record = submission.record;
  if (!submission.request_digest) return std::nullopt;
  const auto earlier = home_.store.find_by_request(record.account, record.project, *submission.request_digest);
  if (!earlier) return std::nullopt;
  if (encode(home_.store.run_of(earlier->id).spec) == encode(submission.run.spec)) return earlier->id;
  throw Error(Code::conflict, "this request id was used for a different run, " + earlier->id + "; choose another");
}

void Intake::clear(std::span<Submission> submissions) const {
  for (auto& submission : submissions) {
    auto& record = submission.record;
    if (record.free) record.free = !home_.store.has_free_retry(*record.retry_of);
    if (record.progress.steps.empty()) continue;
    submission.run.confirmed = home_.store.unacknowledged_loss(record.account, record.project);
    if (submission.run.confirmed) check_start_after_loss(*submission.run.confirmed, who_, submission.confirm);
  }
  if (std::ranges::all_of(submissions, [](const Submission& each) { return each.record.free; })) return;
  if (const auto why = home_.budget_used_up(who_.account, *config_, wall_now()))
    throw Error(Code::quota_exceeded, *why);
}

}  // namespace sandglass
