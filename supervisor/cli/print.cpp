#include "supervisor/cli/print.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "common/base/fd.hpp"
#include "common/base/text.hpp"

namespace sandglass {
namespace {

// A spreadsheet that splits at semicolons would start a cell after one, so that is guarded like a start.
std::string csv_cell(const std::string& text) {
  std::string cell;
  bool at_start = true;
  for (const char letter : printable(text)) {
    if (at_start && std::string_view("=+-@").find(letter) != std::string_view::npos) cell += '\'';
    cell.append(letter == '"' ? 2 : 1, letter);
    at_start = letter == ';' || (at_start && (letter == ' ' || letter == '"'));
  }
  return cell.find_first_of(",;\" ") == std::string::npos ? cell : '"' + cell + '"';
}

}  // namespace

void print(std::string_view text) { write_all(STDOUT_FILENO, text); }

void print_json_text(std::string_view json) {
  std::string safe;
  for (std::size_t lead = 0; (lead = json.find('\xc2')) < json.size() - 1 && !json.empty();
       json.remove_prefix(lead + 2)) {
    const auto code = static_cast<unsigned char>(json[lead + 1]);
    safe.append(json.substr(0, lead)).append(code < 0xa0 ? fmt::format("\\u{:04x}", code) : json.substr(lead, 2));
  }
  print(safe.append(json).append("\n"));
}

void print_table(const std::vector<std::vector<std::string>>& rows) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], printable(row[i]).size());
  }
  std::string text;
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) text += fmt::format("{:{}}", printable(row[i]), widths[i] + 2);
    text.erase(text.find_last_not_of(' ') + 1).append("\n");
  }
  print(text);
}

void print_csv(const std::vector<std::vector<std::string>>& rows) {
  std::string text;
  for (const auto& row : rows) {
    std::vector<std::string> cells;
    std::ranges::transform(row, std::back_inserter(cells), csv_cell);
    text += join(cells, ",") + "\r\n";
  }
  print(text);
}

void say(std::string_view line, Tone tone) {
  constexpr std::array styles{"0", "1", "1;32", "1;31"};
  static const bool coloured = ::isatty(STDERR_FILENO) != 0 && std::getenv("NO_COLOR") == nullptr;
  const auto text = printable(line);
  const auto* style = styles.at(static_cast<std::size_t>(tone));
  const auto shown =
      coloured ? fmt::format("\x1b[2msandglass:\x1b[0;{}m {}\x1b[0m\n", style, text) : "sandglass: " + text + "\n";
  std::ignore = ::write(STDERR_FILENO, shown.data(), shown.size());
}

std::string brief(std::string_view text, std::size_t width) {
  auto end = std::min({text.find('\n'), width, text.size()});
  while (end > 0 && end < text.size() && (static_cast<unsigned char>(text[end]) & 0xc0U) == 0x80) --end;
  return std::string(text.substr(0, end)) + (end < text.size() ? " ..." : "");
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace sandglass
