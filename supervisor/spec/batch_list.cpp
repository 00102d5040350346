#include "supervisor/spec/batch_list.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/text.hpp"
#include "supervisor/spec/csv.hpp"
#include "supervisor/spec/yaml.hpp"

namespace sandglass {
namespace {

// Every run repeats what they have in common.
constexpr ByteSize most_expanded = 32_MiB;
constexpr auto plain_columns = std::to_array<std::string_view>({"name", "run", "project", "image", "class", "timeout"});

using Visit = std::function<void(SandboxSpec)>;

[[noreturn]] void refuse(const std::string& problem) { throw Error(Code::invalid_argument, problem); }

// `name` becomes a label, and `run` the only step.
struct Entry {
  SandboxSpec spec;
  std::optional<std::string> name;
  std::optional<std::string> run;

  void read(const Reader& reader) {
    if (reader.has_key_with(' ')) reader.refuse(R"(YAML reads a line with ": " as a key; put the command in quotes)");
    reader.is_object() ? reader.get_fields(*this) : reader.get(run);
  }
  void fields(auto& field) {
    field("name", name);
    field("run", run);
    spec.fields(field);
  }

  SandboxSpec finish(const SandboxSpec& common) && {
    if (name) spec.labels["name"] = *name;
    if (run && encode(spec.steps) != encode(common.steps)) refuse(R"(give either "run" or "steps")");
    if (run) spec.steps = {{.name = "command", .run = run}};
    if (!spec.is_run()) refuse(R"(there is nothing to run; give "run", or steps for the whole batch with --file)");
    if (encode(spec.source) != encode(common.source)) refuse("a batch has one source; give it with --copy or --file");
    return std::move(spec);
  }
};

bool is_column(const std::string& cell) {
  const auto name = lower_case(trim(cell));
  return std::ranges::count(plain_columns, name) > 0 || name.starts_with("env.") || name.starts_with("label.");
}

// Only the case of a variable's or label's own name matters.
std::vector<std::string> columns_of(const CsvRow& header) {
  std::vector<std::string> columns;
  for (const auto& cell : header.cells) {
    const std::string name(trim(cell));
    if (!name.empty() && !is_column(name)) {
      refuse(fmt::format("unknown column {} (a variable is env.NAME, and a label label.NAME){}", in_quotes(name),
                         suggestion(lower_case(name), plain_columns)));
    }
    const auto dot = std::min(name.find('.'), name.size());
    const auto column = lower_case(name.substr(0, dot)) + name.substr(dot);
    if (!column.empty() && std::ranges::count(columns, column) > 0)
      refuse("the column " + in_quotes(name) + " appears twice");
    columns.push_back(column);
  }
  return columns;
}

void apply_cell(Entry& entry, const std::string& column, const std::string& cell) {
  const std::string value(trim(cell));
  if (column.starts_with("env.")) entry.spec.env[column.substr(4)] = cell;
  if (column.starts_with("label.")) entry.spec.labels[column.substr(6)] = value;
  if (column == "name") entry.name = value;
  if (column == "run") entry.run = value;
  if (column == "project") entry.spec.project = value;
  if (column == "image") entry.spec.image = value;
  if (column == "class") entry.spec.size = {value};
  if (column == "timeout") entry.spec.timeout = parse_duration(value);
}

SandboxSpec spec_of(const CsvRow& row, const std::vector<std::string>& columns, const SandboxSpec& common) {
  Entry entry{common};
  if (row.cells.size() < columns.size() && !columns[row.cells.size()].empty()) {
    refuse(fmt::format("the row has no cell for the column {}", in_quotes(columns[row.cells.size()])));
  }
  for (std::size_t i = 0; i < row.cells.size(); ++i) {
    if (trim(row.cells[i]).empty()) continue;
    if (i >= columns.size() || columns[i].empty()) {
      refuse(fmt::format("cell {} is under no column; put a value in quotes if it has the separator in it", i + 1));
    }
    apply_cell(entry, columns[i], row.cells[i]);
  }
  return std::move(entry).finish(common);
}

void read_csv_list(const BatchRequest& request, const Visit& visit) {
  const auto rows = read_csv(request.list_name, request.list, is_column);
  if (rows.empty()) {
    refuse(request.list_name +
           ": no row names the columns; they are name, run, project, image, class, timeout, env.NAME and label.NAME");
  }
  std::vector<std::string> columns;
  for (const auto& row : rows) {
    try {
      if (columns.empty()) {
        columns = columns_of(row);
      } else {
        visit(spec_of(row, columns, request.common.spec));
      }
    } catch (const Error& error) {
      throw Error(error.code(), fmt::format("{}:{}: {}", request.list_name, row.line, error.what()));
    }
  }
}

void read_yaml_list(const BatchRequest& request, const Visit& visit) {
  YamlFile(request.list_name, request.list).each_item([&](const Reader& item) {
    Entry entry{request.common.spec};
    item.get(entry);
    visit(std::move(entry).finish(request.common.spec));
  });
}

}  // namespace

void read_batch_list(const BatchRequest& request, const std::function<void(SandboxSpec)>& visit) {
  const auto too_large = [](const std::string& most) {
    return Error(Code::payload_too_large, "a batch has at most " + most + "; split it");
  };
  if (request.list.size() > max_batch_list.bytes) throw too_large(to_text(max_batch_list) + " in its list");
  const auto secrets_size = encode(request.common.secret_values).size();
  std::size_t count = 0;
  ByteSize expanded;
  const auto counted = [&](SandboxSpec spec) {
    if (++count > max_batch_runs) throw too_large(fmt::format("{} runs", max_batch_runs));
    expanded.bytes += encode(spec).size() + secrets_size;
    if (expanded > most_expanded) throw too_large(to_text(most_expanded) + " of run files in all");
    visit(std::move(spec));
  };
  request.format == ListFormat::csv ? read_csv_list(request, counted) : read_yaml_list(request, counted);
  if (count == 0) refuse(request.list_name + ": the list has no runs");
}

}  // namespace sandglass
