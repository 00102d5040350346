// `snapshot`, `fork`, `pause`, `resume`, `resize` and `snapshots`.
#include <fmt/core.h>
#include <unistd.h>

#include "common/base/text.hpp"
#include "supervisor/cli/api.hpp"
#include "supervisor/cli/log_view.hpp"
#include "supervisor/cli/print.hpp"
#include "supervisor/cli/screen.hpp"
#include "supervisor/cli/subcommands.hpp"
#include "supervisor/cli/values.hpp"
#include "supervisor/client/http_client.hpp"
#include "supervisor/keeper/manifest.hpp"
#include "supervisor/spec/snapshot.hpp"

namespace sandglass::cli {
namespace {

// The arguments of a subcommand about one sandbox or snapshot.
struct Subject {
  Subject(Arguments& arguments, const char* name, const char* help) {
    arguments.required(name, id, help);
    arguments.json_flag(json);
  }

  // It is sent once, since a second would make another.
  template <typename Answer>
  Answer send(const char* route, const auto& body) const {
    return decode<Answer>(Api().call(post(sandbox_path(id, route), body)), Encoding::json);
  }

  Request about_snapshot(const char* method, const char* route = "", StringMap query = {}) const {
    check_identifier(id, "");
    return {method, "/v1/snapshots/" + id + route, std::move(query)};
  }

  std::string id;
  bool json = false;
};

void declare_disk_only(Arguments& arguments, bool& disk_only) {
  arguments.flag("--disk-only", disk_only, "Leave out the memory: the disk boots, and no process goes on");
}

std::optional<Duration> timeout_in(const std::optional<std::string>& text) {
  return text ? std::optional(duration_option("--timeout", *text)) : std::nullopt;
}

}  // namespace

int snapshot(Arguments& arguments) {
  Subject sandbox(arguments, "ID", "The sandbox");
  SnapshotRequest request;
  bool disk_only = false;
  declare_disk_only(arguments, disk_only);
  arguments.flag("--index", request.index, "Export /workspace too, for `snapshots files`, `read` and `search`");
  arguments.optional("--name", request.name, "A name, which stands for the newest snapshot that has it");
  arguments.parse();
  request.memory = !disk_only;
  const auto made = sandbox.send<SnapshotRecord>("/snapshots", request);
  if (made.index) say("index: " + describe(*made.index));
  sandbox.json ? print_json(made) : print(made.id + "\n");
  return 0;
}

int fork(Arguments& arguments) {
  Subject sandbox(arguments, "ID", "The sandbox");
  std::optional<std::string> count;
  std::optional<std::string> timeout;
  bool disk_only = false;
  arguments.optional("-n,--count", count, "How many, up to 16 [1]");
  arguments.optional("--timeout", timeout, "Their time limit [the one that their parent was made with]");
  declare_disk_only(arguments, disk_only);
  arguments.parse();
  const ForkRequest request{count ? count_option("--count", *count) : 1, !disk_only, timeout_in(timeout)};
  Api api;
  auto sending = post(sandbox_path(sandbox.id, "/forks"), request);
  sending.query["wait"] = "queued";
  auto forks = decode<std::vector<SandboxRecord>>(api.call(sending), Encoding::json);
  int code = 0;
  for (auto& each : forks) {
    each.waiting ? say(each.id + " is " + *each.waiting) : void(each = api.sandbox(each.id, SandboxState::running));
    for (const auto& warning : each.warnings) say(warning);
    if (each.ended()) say_verdict(each);
    if (each.ended()) code = exit_sandglass_failed;
    if (!sandbox.json) print(each.id + "\n");
  }
  if (sandbox.json) print_json(forks);
  return code;
}

int pause(Arguments& arguments) {
  Subject sandbox(arguments, "ID", "The sandbox");
  bool disk_only = false;
  declare_disk_only(arguments, disk_only);
  arguments.parse();
  const auto paused = sandbox.send<SandboxRecord>("/pause", PauseRequest{!disk_only});
  sandbox.json ? print_json(paused) : say(paused.id + " is paused; the next call to it resumes it");
  return 0;
}

int resume(Arguments& arguments) {
  Subject sandbox(arguments, "ID", "The sandbox");
  std::optional<std::string> timeout;
  bool disk_only = false;
  arguments.optional("--timeout", timeout, "A new time limit [what was left of the old one]");
  declare_disk_only(arguments, disk_only);
  arguments.parse();
  const auto resumed = sandbox.send<SandboxRecord>("/resume", ResumeRequest{!disk_only, timeout_in(timeout)});
  for (const auto& warning : resumed.warnings) say(warning);
  sandbox.json ? print_json(resumed) : say(resumed.id + " is running");
  return 0;
}

int resize(Arguments& arguments) {
  Subject sandbox(arguments, "ID", "The sandbox");
  ResizeRequest request;
  arguments.required("CLASS", request.size.name.emplace(), "The class to move it to");
  arguments.flag("--clean", request.clean, "Leave the variables of code cells behind");
  arguments.parse();
  const auto resized = sandbox.send<Resized>("/resize", request);
  if (!resized.lost_variables.empty())
    say("these variables could not be carried over: " + join(resized.lost_variables, ", "));
  sandbox.json ? print_json(resized)
               : say(fmt::format("{} is now {}, with its disk", sandbox.id, resized.sandbox.size_class));
  return 0;
}

int snapshots_ls(Arguments& arguments) {
  bool json = false;
  arguments.json_flag(json);
  arguments.parse();
  Api api;
  std::vector<SnapshotRecord> all;
  for (StringMap query{{"limit", "1000"}};; query["before"] = all.back().id) {
    auto page = api.ask<std::vector<SnapshotRecord>>({"GET", "/v1/snapshots", query});
    if (page.empty()) break;
    std::ranges::move(page, std::back_inserter(all));
  }
  std::vector<std::vector<std::string>> table{
      {"ID", "NAME", "SANDBOX", "PROJECT", "IMAGE", "CLASS", "HAS", "SIZE", "MADE"}};
  for (const auto& each : all) {
    table.push_back({each.id, each.name.value_or("-"), each.sandbox, brief(each.project, 24), each.image,
                     each.size_class, fmt::format("disk{}{}", each.memory ? ",memory" : "", each.index ? ",index" : ""),
                     to_text(each.stored), to_text(each.created_at)});
  }
  json ? print_json(all) : print_table(table);
  return 0;
}

int snapshots_rm(Arguments& arguments) {
  Subject snapshot(arguments, "SNAPSHOT", "Its id or name");
  arguments.parse();
  const auto removed = decode<SnapshotRecord>(Api().call(snapshot.about_snapshot("DELETE")), Encoding::json);
  snapshot.json ? print_json(removed) : print(removed.id + "\n");
  return 0;
}

int snapshots_files(Arguments& arguments) {
  Subject snapshot(arguments, "SNAPSHOT", "Its id or name");
  std::optional<std::string> path;
  arguments.optional("PATH", path, "A folder of its workspace");
  arguments.parse();
  const auto index =
      Api().ask<BundleManifest>(snapshot.about_snapshot("GET", "/files/list", {{"path", path.value_or(".")}}));
  std::vector<std::vector<std::string>> table{{"SIZE", "PATH"}};
  for (const auto& file : index.files)
    table.push_back({to_text(file.size), file.name.exact() + (file.link_target ? " -> " + *file.link_target : "")});
  snapshot.json ? print_json(index) : print_table(table);
  if (const auto count = index.omitted.size() + index.unlisted_omissions)
    say(fmt::format("the index leaves out {}; --json says why", counted(count, "file")));
  return 0;
}

int snapshots_read(Arguments& arguments) {
  Subject snapshot(arguments, "SNAPSHOT", "Its id or name");
  std::string path;
  arguments.required("PATH", path, "A file of its workspace");
  arguments.parse();
  Screen screen(Screen::Style::filtered);
  Api().call(snapshot.about_snapshot("GET", "/files", {{"path", path}}),
             [&](std::string_view piece) { screen.write(STDOUT_FILENO, piece); });
  return 0;
}

int snapshots_search(Arguments& arguments) {
  constexpr std::size_t most = 1000;
  Subject snapshot(arguments, "SNAPSHOT", "Its id or name");
  std::string text;
  std::optional<std::string> path;
  bool ignore_case = false;
  arguments.required("TEXT", text, "What to look for, as it is written");
  arguments.optional("PATH", path, "A folder of its workspace");
  arguments.flag("-i,--ignore-case", ignore_case, "Take upper and lower case ASCII for the same");
  arguments.parse();
  const auto hits =
      Api().ask<std::vector<SearchHit>>(snapshot.about_snapshot("GET", "/files/search",
                                                                {{"text", text},
                                                                 {"path", path.value_or(".")},
                                                                 {"ignore_case", ignore_case ? "true" : "false"},
                                                                 {"limit", std::to_string(most)}}));
  std::string lines;
  for (const auto& hit : hits) lines += fmt::format("{}:{}:{}\n", printable(hit.path), hit.line, printable(hit.text));
  snapshot.json ? print_json(hits) : print(lines);
  if (hits.size() == most) say("these are the first; give a folder to see others");
  return hits.empty() ? 1 : 0;
}

}  // namespace sandglass::cli
