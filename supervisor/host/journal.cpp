#include "supervisor/host/journal.hpp"

#include <unistd.h>

#include "common/base/clock.hpp"
#include "common/base/text.hpp"
#include "common/wire/schema.hpp"

namespace sandglass {

// One write keeps the line whole among those of other threads and processes. If it fails, there is nobody to tell.
void journal(const std::string& message, std::map<std::string, std::string> facts) {
  facts.insert({{"time", to_text(wall_now())}, {"level", "info"}, {"message", message}});
  for (auto& [name, value] : facts) value = printable(value);
  const auto line =
      (::isatty(STDERR_FILENO) != 0 ? "sandglass: " + facts["message"] : encode(facts, Encoding::json)) + "\n";
  std::ignore = ::write(STDERR_FILENO, line.data(), line.size());
}

void journal_failure(const std::string& subject, const std::exception& error) {
  journal(subject + ": " + error.what(), {{"level", "error"}, {"subject", subject}});
}

}  // namespace sandglass
