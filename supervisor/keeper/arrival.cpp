#include "supervisor/keeper/arrival.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/archive/walk.hpp"
#include "common/base/text.hpp"
#include "supervisor/spec/repository.hpp"

namespace sandglass {
namespace {

constexpr std::string_view clone_script =
#include "clone.sh.inc"
    ;

bool is_missing_or_private(const std::string& errors) {
  return std::ranges::any_of(
      std::array{"not found", "could not read Username", "Authentication failed", "returned error: 40"},
      [&](const char* sign) { return errors.find(sign) != std::string::npos; });
}

}  // namespace

void Arrival::start(const OnDone& on_done) {
  if (premises_.source) {
    unpack(on_done);
  } else if (premises_.orders.spec.source.repo) {
    clone(on_done);
  } else {
    on_done(std::nullopt);
  }
}

void Arrival::unpack(const OnDone& on_done) {
  chore_.emplace(
      guest_, ToolRequest{Tool::unpack, workspace_path}, runner_user, std::move(premises_.source),
      [on_done](const std::optional<Error>& failure) {
        if (!failure) return on_done(std::nullopt);
        on_done(Ending{SandboxEnd::failed, failure->code() == Code::disk_full ? Fault::limit : Fault::workload,
                       fmt::format("the source could not be copied in: {}", failure->what())});
      });
}

void Arrival::clone(const OnDone& on_done) {
  const auto& source = premises_.orders.spec.source;
  const auto repository = parse_repository(source);
  const bool shallow = source.shallow && repository.place.empty() && !source.commit;
  chore_.emplace(
      guest_,
      CommandSpec{.argv = {"sh", "-c", std::string(clone_script)},
                  .user = runner_user,
                  .cwd = workspace_path,
                  .env = {{"CLONE_URL", repository.url},
                          {"CLONE_PLACE", repository.place},
                          {"CLONE_COMMIT", source.commit.value_or("")},
                          {"CLONE_DEPTH", shallow ? "1" : ""}},
                  .timeout = premises_.orders.config.time.clone},
      Fd(), [this](std::string_view piece) { output_ += piece.substr(0, 8192 - output_.size()); },
      [this, on_done, url = repository.url](const CommandResult& result, const std::string& errors) {
        const auto lines = split(output_, '\n');
        const std::string folder(lines.size() > 1 ? lines[1] : "");
        if (!result.succeeded() || lines.empty() || (!folder.empty() && !is_plain_relative_path(folder)))
          return on_done(clone_failure(result, errors));
        checkout_ = {redactor_(url), redactor_(lines[0]), redactor_(folder)};
        on_done(std::nullopt);
      });
}

Ending Arrival::clone_failure(const CommandResult& result, const std::string& errors) const {
  const bool slow = result.reason == CommandEnd::timeout;
  std::string cause = is_missing_or_private(errors) ? "the repository is missing or private" : "the clone failed";
  if (slow) cause = "the clone took longer than " + to_text(premises_.orders.config.time.clone);
  if (result.error || result.disk_full) cause = "the clone " + describe(result);
  if (const auto denied = egress_.denials_since(0)) cause += "; " + *denied;
  if (!trim(errors).empty()) cause += fmt::format("; git said: {}", trim(errors));
  return {SandboxEnd::failed, slow || result.disk_full ? Fault::limit : Fault::workload,
          "the code did not run: " + cause};
}

}  // namespace sandglass
