#include "supervisor/keeper/director.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/text.hpp"

namespace sandglass {
namespace {

bool is_trusted(const Step& step) { return is_privileged(*step.user); }

Fault fault_for(const CommandResult& result) {
  const bool hit_limit = result.reason == CommandEnd::timeout || result.reason == CommandEnd::out_of_memory;
  return hit_limit || result.disk_full ? Fault::limit : Fault::workload;
}

}  // namespace

Director::Director(const SandboxSpec& spec, const WorkspaceHistory& history, Stage stage)
    : steps_(all_steps(spec)),
      setup_size_(spec.setup.size()),
      uses_workspace_(spec.source.upload || spec.source.repo || spec.keeping.from || !spec.setup.empty()),
      stage_(std::move(stage)),
      next_(stage_.guest.loop(), [this] { advance(); }),
      history_(history),
      fills_cache_(spec.keeping.cache && setup_size_ > 0) {
  for (const auto& step : steps_) stage_.commands.reserve(*step.name);
}

void Director::advance() {
  if (halted_) return;
  if (index_ == setup_size_ && std::exchange(fills_cache_, false)) {
    stage_.cache.save([this] { next_.schedule(); });
  } else if (index_ == steps_.size()) {
    stage_.on_end({SandboxEnd::succeeded, Fault::none, "all steps are done"});
  } else if (const auto ending = stage_.reason_to_stop()) {
    stage_.on_end(*ending);
  } else if (needs_adoption(steps_[index_])) {
    history_.root_made_files = history_.runner_made_files = false;
    do_chore(Tool::adopt, "hand over root's files in the workspace");
  } else if (needs_seal(steps_[index_])) {
    history_.sealed = true;
    do_chore(Tool::seal, "copy the workspace to /source");
  } else {
    run(steps_[index_]);
  }
}

// `runner` may have used sudo, and can use it again; `agent` cannot.
bool Director::needs_adoption(const Step& step) const {
  return history_.root_made_files ? !is_root(*step.user) : history_.runner_made_files && !is_trusted(step);
}

// The copy is taken just before `agent` first runs, if a privileged step is to follow.
bool Director::needs_seal(const Step& step) const {
  return !history_.sealed && !history_.touched && !is_trusted(step) &&
         std::ranges::any_of(std::span(steps_).subspan(index_), is_trusted);
}

void Director::do_chore(Tool tool, const char* what) {
  chore_.emplace(stage_.guest, ToolRequest{tool}, "root", Fd(), [this, what](const std::optional<Error>& failure) {
    if (failure && !halted_) {
      const auto fault = failure->code() == Code::disk_full ? Fault::limit : Fault::workload;
      stage_.on_end({SandboxEnd::failed, fault, fmt::format("could not {}: {}", what, failure->what())});
    }
    next_.schedule();
  });
}

// In a snapshot where `agent` has been at work and no copy was taken, a privileged step has only its home.
std::optional<std::string> Director::directory_for(const Step& step) const {
  const auto& checkout = stage_.progress.checkout;
  const auto folder = checkout && !checkout->folder.empty() ? "/" + checkout->folder : "";
  if (is_trusted(step) && history_.sealed) return sealed_source_path + folder;
  if (is_trusted(step) && history_.touched) return std::nullopt;
  // With nothing in the workspace, a container image's WORKDIR holds.
  if (!is_trusted(step) && !uses_workspace_) return std::nullopt;
  return workspace_path + folder;
}

void Director::run(const Step& step) {
  if (is_trusted(step)) (is_root(*step.user) ? history_.root_made_files : history_.runner_made_files) = true;
  // It stays until the next step's takes its place, so what a step leaves running gains nothing when the step ends.
  stage_.egress.set_step_policy(step.network);
  if (index_ == setup_size_) stage_.egress.end_setup();
  auto spec = command_for(step);
  spec.cwd = directory_for(step);
  auto& record = stage_.progress.steps.at(index_);
  command_ = stage_.commands.start_step(*step.name, record, std::move(spec), [this] { on_step_end(); });
  record = command_->record();
  stage_.on_change();
}

void Director::on_step_end() {
  const auto& record = stage_.progress.steps.at(index_) = command_->record();
  const bool failed = !record.result->succeeded() && !steps_[index_].continue_on_error;
  ++index_;
  if (halted_) return;
  stage_.on_change();
  if (failed) {
    stage_.on_end({SandboxEnd::failed, fault_for(*record.result),
                   fmt::format("step {} {}", in_quotes(record.name), describe(record))});
  } else if (index_ == steps_.size()) {
    next_.schedule();  // The ending hands in the bundle.
  } else {
    stage_.hand_in([this] { next_.schedule(); });
  }
}

}  // namespace sandglass
