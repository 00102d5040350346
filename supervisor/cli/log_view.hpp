// Shows a log to a person: the guest's output, and Sandglass's own lines about each command.
#pragma once

#include "supervisor/cli/api.hpp"
#include "supervisor/cli/screen.hpp"
#include "supervisor/log/reader.hpp"

namespace sandglass {

class LogView {
 public:
  struct Options {
    int stdout_to = 1;
    int stderr_to = 1;
    bool headings = true;
    bool timestamps = false;
    bool only_steps = false;
  };

  explicit LogView(const Options& options) : options_(options) {}

  void show(const LogEvent& event);
  void end_line() { screen_.end_line(); }

 private:
  void show_output(const LogEvent& event);
  void show_command(const CommandRecord& command);

  Options options_;
  Screen screen_{Screen::Style::framed};
  std::map<std::string, bool> is_step_;
  bool at_line_start_ = true;
};

// Reads `route` of the sandbox, and goes on from where it was if the connection is lost.
void read_log(Api& api, const std::string& id, const std::string& route, StringMap query,
              const std::function<void(const LogEvent&)>& visit);

// The closing lines about a sandbox that has ended.
void say_verdict(const SandboxRecord& sandbox);
std::string describe(const BundleSummary& bundle);
std::string describe(const Advice& advice);
// Of a run that was lost.
std::string describe_loss(const SandboxRecord& sandbox);

}  // namespace sandglass
