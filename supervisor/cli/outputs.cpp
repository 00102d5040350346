// `logs`, `console` and `bundle`.
#include <unistd.h>

#include "supervisor/cli/download.hpp"
#include "supervisor/cli/log_view.hpp"
#include "supervisor/cli/print.hpp"
#include "supervisor/cli/subcommands.hpp"
#include "supervisor/cli/values.hpp"
#include "supervisor/keeper/manifest.hpp"

namespace sandglass::cli {
namespace {

std::string since_option(const std::string& text) {
  const bool is_date = text.size() > 4 && text[4] == '-';
  return is_date ? text : to_text(wall_now() - duration_option("--since", text));
}

int print_log(const std::string& id, const std::string& route, const StringMap& query, bool json, bool timestamps) {
  Api api;
  LogView view({.headings = !query.contains("step") || ::isatty(STDERR_FILENO) != 0, .timestamps = timestamps});
  read_log(api, id, route, query,
           [&](const LogEvent& event) { json ? print_json(event, Encoding::json) : view.show(event); });
  return 0;
}

}  // namespace

int logs(Arguments& arguments) {
  std::string id;
  std::optional<std::string> step;
  std::optional<std::string> tail;
  std::optional<std::string> since;
  bool follow = false;
  bool timestamps = false;
  bool json = false;
  arguments.required("ID", id, "The sandbox");
  arguments.flag("-f,--follow", follow, "Go on until the sandbox, or the step, has ended");
  arguments.optional("--step", step, "Only this step, job or command");
  arguments.optional("-n,--tail", tail, "Only this many last lines");
  arguments.optional("--since", since, "Only since this time, or this long ago");
  arguments.flag("-t,--timestamps", timestamps, "Start each line with its time");
  arguments.flag("--json", json, "Print each event as a line of JSON");
  arguments.parse();

  StringMap query{{"follow", follow ? "true" : "false"}};
  if (step) query["step"] = *step;
  if (tail) query["tail"] = *tail;
  if (since) query["since"] = since_option(*since);
  return print_log(id, "/logs", query, json, timestamps);
}

int console(Arguments& arguments) {
  std::string id;
  bool json = false;
  arguments.required("ID", id, "The sandbox");
  arguments.flag("--json", json, "Print each event as a line of JSON");
  arguments.parse();
  return print_log(id, "/console", {}, json, false);
}

int bundle(Arguments& arguments) {
  std::string id;
  std::optional<std::string> out;
  bool json = false;
  arguments.required("ID", id, "The sandbox");
  arguments.optional("-o,--out", out, "Write it to this folder or .tar.zst; left out, list its files");
  arguments.flag("--json", json, "Print the manifest");
  arguments.parse();

  Api api;
  const auto manifest = api.ask<BundleManifest>({"GET", sandbox_path(id, "/bundle/manifest")});
  if (out) download_bundle(api, id, *out);
  std::vector<std::vector<std::string>> table;
  table.reserve(manifest.files.size());
  for (const auto& file : manifest.files)
    table.push_back({file.link_target ? "link" : to_text(file.size), file.name.exact()});
  if (json) print_json(manifest);
  if (!json && !out) print_table(table);
  if (const auto& summary = manifest.run.value().progress.bundle) say("bundle: " + describe(*summary));
  return 0;
}

}  // namespace sandglass::cli
