// `batch`.
#include <fmt/core.h>

#include <algorithm>

#include "common/base/files.hpp"
#include "common/base/text.hpp"
#include "supervisor/cli/custody.hpp"
#include "supervisor/cli/log_view.hpp"
#include "supervisor/cli/order.hpp"
#include "supervisor/cli/print.hpp"
#include "supervisor/cli/subcommands.hpp"
#include "supervisor/spec/team.hpp"

namespace sandglass::cli {
namespace {

using Runs = std::vector<SandboxRecord>;

ListFormat format_of(const std::string& path) {
  const auto ending = lower_case(path.substr(std::min(path.rfind('.'), path.size())));
  if (ending == ".csv" || ending == ".tsv" || ending == ".txt") return ListFormat::csv;
  if (ending == ".yaml" || ending == ".yml" || ending == ".json") return ListFormat::yaml;
  throw Error(Code::invalid_argument, "the list's name must end in .yaml or .csv, which tells how to read it");
}

std::string label_of(const SandboxRecord& run) { return run.labels.contains("name") ? run.labels.at("name") : ""; }

void follow_runs(Api& api, Runs& runs) {
  std::string last_notice;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    auto& run = runs[i];
    read_log(api, run.id, "/logs", {{"until", "running"}, {"tail", "0"}}, [&](const LogEvent& event) {
      if (event.offset == 0 && std::exchange(last_notice, *event.text) != *event.text) say(last_notice);
    });
    run = api.sandbox(run.id, SandboxState::ended);
    say(fmt::format("{}/{} {} {} {}", i + 1, runs.size(), run.id, name_of(run.progress.reason.value()), label_of(run)),
        run.progress.exit_code == 0 ? Tone::good : Tone::bad);
  }
}

std::vector<std::vector<std::string>> verdicts_of(const Runs& runs) {
  std::vector<std::vector<std::string>> table{{"ID", "NAME", "VERDICT", "FAULT", "EXIT", "SECONDS", "MESSAGE"}};
  for (const auto& run : runs) {
    const auto& progress = run.progress;
    table.push_back({run.id, label_of(run), std::string(name_of(progress.reason.value())),
                     std::string(name_of(progress.fault.value())), std::to_string(progress.exit_code.value()),
                     std::to_string(run.metered.value_or(Metered{}).time / 1s), progress.message.value_or("")});
  }
  return table;
}

}  // namespace

int batch(Arguments& arguments) {
  std::string list;
  std::optional<std::string> file;
  bool detach = false;
  bool json = false;
  bool csv = false;
  arguments.required("LIST", list, "A .yaml or .csv file with up to 1,000 runs");
  arguments.optional("-f,--file", file, "A run file with what the runs have in common");
  Order order(arguments);
  arguments.flag("-d,--detach", detach, "Print the ids and return");
  arguments.flag("--csv", csv, "Print the verdicts as CSV");
  arguments.json_flag(json);
  arguments.parse();
  order.compose(file);
  BatchRequest request;
  request.list = read_file(list, max_batch_list);
  request.format = format_of(list);
  request.list_name = list;

  Api api;
  Custody custody;
  Runs runs;
  order.submit(api, [&](const CreateRequest& common) {
    request.common = common;
    runs = api.ask<Runs>(post("/v1/batches", request));
  });
  const auto path = "/v1/batches/" + runs.at(0).batch.value();
  custody.take(path);
  say(fmt::format("batch {}: {}", *runs[0].batch, counted(runs.size(), "run")));
  order.upload_source(api, path, custody);
  if (!detach || custody.signal() != 0) follow_runs(api, runs);
  custody.keep();

  if (json) {
    print_json(runs);
  } else if (detach) {
    for (const auto& run : runs) print(run.id + "\n");
  } else {
    csv ? print_csv(verdicts_of(runs)) : print_table(verdicts_of(runs));
  }
  if (custody.signal() != 0) return 128 + custody.signal();
  return detach || std::ranges::all_of(runs, [](const auto& run) { return run.progress.exit_code == 0; }) ? 0 : 1;
}

}  // namespace sandglass::cli
