// CSV as spreadsheets save it: in UTF-8, or UTF-16 with its mark; with commas, semicolons, tabs or bars; and perhaps
// with a title above the header. libcsv stays behind this header.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace sandglass {

struct CsvRow {
  std::size_t line = 0;  // Where it starts.
  std::vector<std::string> cells;
};

// The header, which is the first row with a cell that `is_column` knows, and the rows after it that are not empty.
// Errors start with "name:line:".
std::vector<CsvRow> read_csv(const std::string& name, const std::string& bytes,
                             const std::function<bool(const std::string&)>& is_column);

}  // namespace sandglass
