#include "supervisor/spec/csv.hpp"

#include <csv.h>
#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "supervisor/spec/saved_text.hpp"

namespace sandglass {
namespace {

constexpr std::size_t most_title_lines = 20;

[[noreturn]] void refuse(const std::string& name, std::size_t line, const char* problem) {
  throw Error(Code::invalid_argument, fmt::format("{}:{}: {}", name, line, problem));
}

class Parser {
 public:
  explicit Parser(char separator) {
    ::csv_init(&parser_, CSV_STRICT | CSV_STRICT_FINI);
    ::csv_set_delim(&parser_, static_cast<unsigned char>(separator));
  }
  Parser(const Parser&) = delete;
  Parser& operator=(const Parser&) = delete;
  ~Parser() { ::csv_free(&parser_); }

  // These return false if the quotes are wrong.
  bool feed(const std::string& line, std::size_t number) {
    if (row.line == 0 && !trim(line).empty()) row.line = number;
    return ::csv_parse(&parser_, line.data(), line.size(), on_cell, on_row, this) == line.size();
  }
  bool finish() { return ::csv_fini(&parser_, on_cell, on_row, this) == 0; }

  CsvRow row;
  std::vector<CsvRow> rows;

 private:
  static void on_cell(void* bytes, std::size_t size, void* self) {
    static_cast<Parser*>(self)->row.cells.emplace_back(std::string_view(static_cast<char*>(bytes), size));
  }
  static void on_row(int /*ending*/, void* self) {
    auto& parser = *static_cast<Parser*>(self);
    auto done = std::exchange(parser.row, {});
    const auto is_filled = [](const std::string& cell) { return !trim(cell).empty(); };
    if (std::ranges::any_of(done.cells, is_filled)) parser.rows.push_back(std::move(done));
  }

  csv_parser parser_{};
};

// The one that shows the most columns in this line, if any shows one.
std::optional<char> separator_in(const std::string& line, const std::function<bool(const std::string&)>& is_column) {
  std::optional<char> best;
  std::ptrdiff_t most = 0;
  for (const char separator : {',', ';', '\t', '|'}) {
    Parser parser(separator);
    const auto known =
        parser.feed(line, 1) && !parser.rows.empty() ? std::ranges::count_if(parser.rows[0].cells, is_column) : 0;
    if (known > most) best = separator;
    most = std::max(most, known);
  }
  return best;
}

}  // namespace

std::vector<CsvRow> read_csv(const std::string& name, const std::string& bytes,
                             const std::function<bool(const std::string&)>& is_column) {
  constexpr const char* bad_quotes =
      R"(a quote is out of place or not closed; put the cell in quotes, and write each " in it as "")";
  const auto lines = lines_of(name, bytes, "CSV UTF-8");
  for (std::size_t header = 0; header < std::min(lines.size(), most_title_lines); ++header) {
    const auto separator = separator_in(lines[header], is_column);
    if (!separator) continue;
    Parser parser(*separator);
    for (auto index = header; index < lines.size(); ++index) {
      if (!parser.feed(lines[index], index + 1)) refuse(name, index + 1, bad_quotes);
    }
    if (!parser.finish()) refuse(name, parser.row.line, bad_quotes);
    return std::move(parser.rows);
  }
  return {};
}

}  // namespace sandglass
