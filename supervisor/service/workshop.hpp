// A sandbox with no network, in which the supervisor does work of its own on an image.
#pragma once

#include "supervisor/service/sandboxes.hpp"

namespace sandglass {

// What work on images needs of the supervisor, and of the operator who asked for it.
struct ImageWork {
  Home& home;
  Sandboxes& sandboxes;
  Caller caller;
  Progress progress;
};

class Workshop {
 public:
  // Of the default class, unless that has less than `disk`. Throws if it does not boot.
  Workshop(const ImageWork& work, const Image& image, ByteSize disk = {});
  Workshop(const Workshop&) = delete;
  Workshop& operator=(const Workshop&) = delete;
  ~Workshop();

  struct Outcome {
    std::string output;                  // Its start, of both streams.
    std::optional<std::string> failure;  // Such as "exited with code 1".
  };
  Outcome run(const std::string& script, const std::string& user, std::optional<Duration> timeout = {});
  // These throw if the tool fails.
  void use(const ToolRequest& tool, const std::string& user, const ByteSink& output, const ByteSource& input = nullptr);
  std::string read(const std::string& path, const std::string& user);

 private:
  void dismiss();

  const ImageWork& work_;
  std::shared_ptr<LiveSandbox> sandbox_;
  LiveSandbox::Hold hold_;
};

}  // namespace sandglass
