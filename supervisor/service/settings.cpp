#include "supervisor/service/settings.hpp"

#include <utility>

#include "common/base/files.hpp"
#include "supervisor/host/journal.hpp"

namespace sandglass {

Settings::Settings(const std::string& home)
    : path_(home + "/config.yaml"), config_(std::make_shared<Config>(load_config(home))) {}

std::shared_ptr<const Config> Settings::current() const {
  const std::scoped_lock lock(mutex_);
  return config_;
}

// Nothing if it is there but cannot be read.
std::optional<std::string> Settings::read() const {
  try {
    return read_file_if_present(path_).value_or("");
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::optional<Error> Settings::reload() {
  const std::scoped_lock lock(mutex_);
  const auto text = read();
  if (std::exchange(loaded_text_, text) == text && (text || problem_)) return problem_;
  try {
    config_ = std::make_shared<Config>(parse_config(path_, text ? *text : read_file(path_)));
    problem_.reset();
  } catch (const Error& error) {
    problem_ = error;
    journal(std::string(error.what()) + " (the earlier settings stay in force)", {{"level", "error"}});
  }
  return problem_;
}

void Settings::poll() {
  const auto text = read();
  std::unique_lock lock(mutex_);
  const bool is_settled = std::exchange(polled_text_, text) == text;
  lock.unlock();
  if (is_settled) reload();
}

}  // namespace sandglass
