// sandglass-supervisor: what `sandglass serve` and `sandglass doctor` become. Its libraries would slow the start of
// every other command.
#include <unistd.h>

#include <csignal>
#include <string_view>

#include "supervisor/cli/arguments.hpp"
#include "supervisor/serve/doctor.hpp"
#include "supervisor/serve/serve.hpp"
#include "supervisor/spec/records.hpp"

int main(int count, char** words) {
  using namespace sandglass;
  std::signal(SIGPIPE, SIG_IGN);
  Fd ready;
  try {
    const bool is_doctor = count > 1 && words[1] == std::string_view("doctor");
    Arguments arguments(is_doctor ? "doctor" : "serve", {words + std::min(count, 2), words + count});
    bool json = false;
    bool on_demand = false;
    ServeOptions options;
    if (is_doctor) {
      arguments.json_flag(json);
    } else {
      arguments.flag("--on-demand", on_demand, "");
      arguments.optional("--listen", options.listen, "Also serve this HOST:PORT, where every request needs a key");
      arguments.flag("--behind-proxy", options.behind_proxy, "A TLS proxy is all that can reach the address");
      arguments.optional("--metrics", options.metrics, "Serve /metrics and /health, with no key, on this HOST:PORT");
    }
    arguments.parse();
    if (is_doctor) return doctor(json);
    if (on_demand) ready.reset(3);
    serve(options, ready);
  } catch (const std::exception& error) {
    const auto text = ready ? std::string(error.what()) : "sandglass: " + std::string(error.what()) + "\n";
    std::ignore = ::write(ready ? ready.get() : STDERR_FILENO, text.data(), text.size());
    return exit_sandglass_failed;
  }
}
