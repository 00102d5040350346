// `ls`, `show`, `rm`, `extend`, `grant` and `ack`.
#include <fmt/core.h>

#include "common/base/text.hpp"
#include "supervisor/cli/log_view.hpp"
#include "supervisor/cli/print.hpp"
#include "supervisor/cli/subcommands.hpp"
#include "supervisor/cli/values.hpp"
#include "supervisor/policy/sizes.hpp"

namespace sandglass::cli {
namespace {

using Table = std::vector<std::vector<std::string>>;

std::string until(Timestamp end, Timestamp from = wall_now()) {
  return to_text(std::chrono::floor<std::chrono::seconds>(std::max(end - from, 0ms)));
}

std::string state_of(const Progression& progress) {
  return std::string(progress.reason ? name_of(*progress.reason) : name_of(progress.state));
}

std::vector<std::string> row_for(const SandboxRecord& sandbox) {
  const auto& progress = sandbox.progress;
  const auto& usage = sandbox.activity.usage;
  return {sandbox.id,
          state_of(progress),
          brief(sandbox.project, 24),
          sandbox.size_class,
          until(wall_now(), sandbox.created_at),
          progress.ends_at && !sandbox.ended() ? until(*progress.ends_at) : "-",
          usage ? fmt::format("{:.0f}%", usage->cpu_percent) : "-",
          usage ? to_text(usage->memory_used) : "-",
          usage ? to_text(usage->disk_used) : "-",
          brief(sandbox.activity.current_command.value_or(sandbox.waiting.value_or("-")), sandbox.waiting ? 80 : 40)};
}

void add_team_facts(Table& facts, const SandboxRecord& sandbox) {
  if (sandbox.account != local_account) facts.push_back({"account", sandbox.account});
  for (const auto& [label, text] : {std::pair{"waiting", sandbox.waiting},
                                    {"batch", sandbox.batch},
                                    {"retry of", sandbox.retry_of},
                                    {"from", sandbox.from},
                                    {"snapshot", sandbox.snapshot}}) {
    if (text) facts.push_back({label, *text});
  }
  if (const auto& use = sandbox.metered) {
    facts.push_back(
        {"metered", to_text(use->time) + (sandbox.price ? fmt::format(", costing {:.4f}", use->cost) : "")});
  }
  for (const auto& [name, id] : sandbox.branches) facts.push_back({"branch", fmt::format("{} {}", name, id)});
  for (const auto& warning : sandbox.warnings) facts.push_back({"warning", warning});
  if (sandbox.advice) facts.push_back({"advice", describe(*sandbox.advice)});
  if (sandbox.loss) facts.push_back({"lost", describe_loss(sandbox)});
  for (const auto& file : sandbox.pushed) {
    facts.push_back(
        {"pushed", fmt::format("{} to {} ({}, sha256 {})", file.path, file.url, to_text(file.size), file.sha256)});
  }
  if (sandbox.outputs_expired) facts.push_back({"outputs", "removed for their age"});
}

Table facts_about(const SandboxRecord& sandbox) {
  const auto& progress = sandbox.progress;
  Table facts{{"id", sandbox.id}, {"project", sandbox.project}, {"state", std::string(name_of(progress.state))}};
  if (progress.reason) {
    facts.push_back({"reason", fmt::format("{}: {}", name_of(*progress.reason), progress.message.value_or(""))});
    facts.push_back({"fault", std::string(name_of(progress.fault.value()))});
  }
  facts.push_back({"image", sandbox.image + " " + sandbox.image_digest});
  if (const auto& checkout = progress.checkout)
    facts.push_back({"source", checkout->repo + " " + checkout->commit + " " + checkout->folder});
  facts.push_back({"class", sandbox.size_class + ": " + describe(sandbox.size)});
  facts.push_back({"machine", sandbox.architecture +
                                  (sandbox.accelerator ? ", " + std::string(name_of(*sandbox.accelerator)) : "")});
  for (const auto& [label, time] : {std::pair{"created", std::optional(sandbox.created_at)},
                                    {"ready", progress.ready_at},
                                    {"paused", progress.paused_at},
                                    {"time limit", progress.ends_at},
                                    {"hard deadline", progress.deadline_at},
                                    {"ended", progress.ended_at}}) {
    if (time) facts.push_back({label, to_text(*time)});
  }
  for (const auto& [key, value] : sandbox.labels) facts.push_back({"label", fmt::format("{}={}", key, value)});
  for (const auto& step : progress.steps) {
    const auto outcome =
        step.result ? describe(step) + " after " + to_text(step.result->wall_time) : std::string(name_of(step.state));
    facts.push_back({"step", fmt::format("{} as {}: {}", step.name, step.user, outcome)});
  }
  if (progress.bundle) facts.push_back({"bundle", describe(*progress.bundle)});
  add_team_facts(facts, sandbox);
  return facts;
}

}  // namespace

int ls(Arguments& arguments) {
  constexpr std::size_t page_size = 1000;
  bool all = false;
  bool json = false;
  bool quiet = false;
  std::optional<std::string> limit_text;
  arguments.flag("-a,--all", all, "Also those that have ended");
  arguments.optional("-n,--limit", limit_text, "How many of the newest to list [all live ones; 100 with --all]");
  arguments.flag("-q,--quiet", quiet, "Print only the ids");
  arguments.json_flag(json);
  arguments.parse();
  const auto limit = limit_text ? parse_integer<std::size_t>(*limit_text) : (all ? 100 : SIZE_MAX);
  if (!limit) throw Error(Code::invalid_argument, "--limit: " + in_quotes(*limit_text) + " is not a whole number");

  Api api;
  std::vector<SandboxRecord> sandboxes;
  for (auto got = page_size; got == page_size && sandboxes.size() < *limit;) {
    StringMap query{{"all", all ? "true" : "false"},
                    {"limit", std::to_string(std::min(page_size, *limit - sandboxes.size()))}};
    if (!sandboxes.empty()) query["before"] = sandboxes.back().id;
    auto page = api.ask<std::vector<SandboxRecord>>({"GET", "/v1/sandboxes", query});
    got = page.size();
    std::ranges::move(page, std::back_inserter(sandboxes));
  }
  Table table;
  if (!quiet) table.push_back({"ID", "STATE", "PROJECT", "CLASS", "AGE", "LEFT", "CPU", "MEMORY", "DISK", "COMMAND"});
  for (const auto& sandbox : sandboxes) table.push_back(quiet ? std::vector{sandbox.id} : row_for(sandbox));
  json ? print_json(sandboxes) : print_table(table);
  if (!limit_text && sandboxes.size() == *limit) say("these are the newest; --limit lists more");
  return 0;
}

int show(Arguments& arguments) {
  std::string id;
  bool json = false;
  arguments.required("ID", id, "The sandbox");
  arguments.json_flag(json);
  arguments.parse();
  const auto sandbox = Api().sandbox(id);
  json ? print_json(sandbox) : print_table(facts_about(sandbox));
  return 0;
}

int rm(Arguments& arguments) {
  std::vector<std::string> ids;
  bool json = false;
  arguments.repeated("ID", ids, "The sandboxes");
  arguments.json_flag(json);
  arguments.parse();
  if (ids.empty()) throw Error(Code::invalid_argument, "name at least one sandbox");

  Api api;
  std::vector<SandboxRecord> removed;
  for (const auto& id : ids) {
    try {
      removed.push_back(api.ask<SandboxRecord>({"DELETE", sandbox_path(id)}));
    } catch (const Error& error) {
      say(error.what());
    }
  }
  if (json) print_json(removed);
  for (const auto& sandbox : removed) print(json ? "" : sandbox.id + "\n");
  return removed.size() == ids.size() ? 0 : exit_sandglass_failed;
}

int extend(Arguments& arguments) {
  std::string id;
  std::string by;
  bool json = false;
  arguments.required("ID", id, "The sandbox");
  arguments.required("DURATION", by, "How much to add to its time limit, such as 10m");
  arguments.json_flag(json);
  arguments.parse();
  const auto reply = Api().call(post(sandbox_path(id, "/extend"), ExtendRequest{parse_duration(by)}));
  const auto sandbox = decode<SandboxRecord>(reply, Encoding::json);
  json ? print_json(sandbox) : say(fmt::format("{} has {} left", id, until(sandbox.progress.ends_at.value())));
  return 0;
}

int grant(Arguments& arguments) {
  std::string id;
  std::vector<std::string> names;
  std::vector<std::string> users;
  arguments.required("ID", id, "The sandbox");
  arguments.repeated("NAME", names, "Variables of your environment, which later commands get and all output hides");
  arguments.repeated("-u,--user", users, "Give them only to this user");
  arguments.parse();
  if (names.empty()) throw Error(Code::invalid_argument, "name at least one secret");
  SecretsRequest request;
  for (const auto& [name, value] : granted_secrets(names)) request.secrets.push_back({name, value, users});
  Api().ask<SandboxRecord>(post(sandbox_path(id, "/secrets"), request));
  return 0;
}

int ack(Arguments& arguments) {
  std::string id;
  bool json = false;
  arguments.required("ID", id, "The lost run");
  arguments.json_flag(json);
  arguments.parse();
  const auto sandbox = Api().ask<SandboxRecord>({"POST", sandbox_path(id, "/ack")});
  json ? print_json(sandbox) : say(describe_loss(sandbox));
  return 0;
}

}  // namespace sandglass::cli
