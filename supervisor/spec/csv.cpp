#include "supervisor/spec/csv.hpp"

#include <csv.h>
#include <fmt/core.h>
#include <iconv.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "common/base/error.hpp"
#include "common/base/text.hpp"

namespace sandglass {
namespace {

constexpr std::size_t most_title_lines = 20;

[[noreturn]] void refuse(const std::string& name, std::size_t line, const char* problem) {
  throw Error(Code::invalid_argument, fmt::format("{}:{}: {}", name, line, problem));
}

// Gives the bytes back if they are not UTF-16 after all.
std::string from_utf16(std::string bytes) {
  const std::unique_ptr<void, int (*)(iconv_t)> converter(::iconv_open("UTF-8", "UTF-16"), ::iconv_close);
  std::string text(bytes.size() * 2, '\0');
  char* from = bytes.data();
  char* to = text.data();
  auto unread = bytes.size();
  auto room = text.size();
  ::iconv(converter.get(), &from, &unread, &to, &room);
  return unread == 0 ? text.substr(0, text.size() - room) : bytes;
}

// Each ends in a line feed, whatever it ended in.
std::vector<std::string> lines_of(const std::string& name, const std::string& bytes) {
  auto text = bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff") ? from_utf16(bytes) : bytes;
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  std::vector<std::string> lines;
  for (std::size_t start = 0; start < text.size();) {
    const auto end = std::min(text.find_first_of("\r\n", start), text.size());
    const auto& line = lines.emplace_back(text.substr(start, end - start) + "\n");
    if (!is_utf8(line) || line.find('\0') != std::string::npos)
      refuse(name, lines.size(), R"(this is not UTF-8; save the file as "CSV UTF-8")");
    start = end + (text.compare(end, 2, "\r\n") == 0 ? 2 : 1);
  }
  return lines;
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
  const auto lines = lines_of(name, bytes);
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
