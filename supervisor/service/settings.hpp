// config.yaml as it is in force. A file that is wrong never replaces one that was right. Any thread may call.
#pragma once

#include <mutex>

#include "supervisor/spec/config.hpp"

namespace sandglass {

class Settings {
 public:
  // Throws if the file is wrong.
  explicit Settings(const std::string& home);

  std::shared_ptr<const Config> current() const;
  // Reads the file again, and gives what is wrong with it.
  std::optional<Error> reload();
  // Reloads once the file has read the same twice running, so as not to catch an editor in the middle of saving.
  void poll();

 private:
  std::optional<std::string> read() const;

  std::string path_;
  mutable std::mutex mutex_;
  std::optional<std::string> loaded_text_;
  std::optional<std::string> polled_text_;
  std::optional<Error> problem_;
  std::shared_ptr<const Config> config_;
};

}  // namespace sandglass
