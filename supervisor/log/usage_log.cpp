#include "supervisor/log/usage_log.hpp"

#include <unistd.h>

#include "common/base/files.hpp"
#include "common/base/text.hpp"

namespace sandglass {
namespace {

constexpr std::string_view header = "{\"version\":1}\n";
constexpr int gaps_in_age = 500;

}  // namespace

UsageLog::UsageLog(int directory, Duration heartbeat)
    : file_(open_file(usage_file, O_WRONLY | O_CREAT, 0600, directory)), shortest_gap_(heartbeat / 2) {
  // After a pause it goes on, on a line of its own.
  write_all(file_.get(), ::lseek(file_.get(), 0, SEEK_END) == 0 ? header : "\n");
}

// A full disk ends the history, and not the sandbox.
void UsageLog::add(const Usage& usage) {
  if (!file_ || steady_now() < due_at_) return;
  due_at_ = steady_now() + std::max(shortest_gap_, elapsed_since(opened_at_) / gaps_in_age);
  const auto line = encode(UsageSample{wall_now(), usage}, Encoding::json) + "\n";
  if (::write(file_.get(), line.data(), line.size()) != std::ssize(line)) file_.reset();
}

std::vector<UsageSample> UsageLog::read(const std::string& path) {
  const auto text = read_file_if_present(path).value_or("");
  if (!text.starts_with(header)) return {};
  std::vector<UsageSample> samples;
  for (const auto line : split(std::string_view(text).substr(header.size()), '\n')) {
    if (line.ends_with('}')) samples.push_back(decode<UsageSample>(line, Encoding::json));  // Else it was cut short.
  }
  return samples;
}

}  // namespace sandglass
