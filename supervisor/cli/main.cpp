#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "common/base/text.hpp"
#include "supervisor/cli/image.hpp"
#include "supervisor/cli/print.hpp"
#include "supervisor/cli/subcommands.hpp"
#include "supervisor/manual/manual.hpp"
#include "supervisor/spec/records.hpp"

namespace sandglass {
namespace {

constexpr auto subcommands = std::to_array<Subcommand>({
    {"run", cli::run, "Take a run file or a command through a fresh VM"},
    {"check", cli::check_setup, "Run only the set-up of a run file"},
    {"rerun", cli::rerun, "Run again what a run ran, or only the steps that did not start"},
    {"batch", cli::batch, "Submit a list of runs, and print their verdicts"},
    {"create", cli::create, "Start a sandbox and print its id"},
    {"exec", cli::exec, "Run a command in a sandbox"},
    {"wait", cli::wait, "Wait for a sandbox or a job to end, and exit as it did"},
    {"kill", cli::kill, "Cancel a job, or send it a signal"},
    {"ls", cli::ls, "List sandboxes"},
    {"show", cli::show, "Describe a sandbox"},
    {"logs", cli::logs, "Print a sandbox's log"},
    {"console", cli::console, "Print what a sandbox's kernel and QEMU said"},
    {"bundle", cli::bundle, "Fetch a sandbox's bundle"},
    {"extend", cli::extend, "Give a sandbox more time"},
    {"grant", cli::grant, "Give a running sandbox more secrets"},
    {"rm", cli::rm, "Destroy sandboxes; their records, logs and bundles stay"},
    {"code", cli::code, "Run a Python or R cell in a sandbox's lasting interpreter"},
    {"pause", cli::pause, "Save a sandbox and free its VM"},
    {"resume", cli::resume, "Let a paused sandbox go on"},
    {"resize", cli::resize, "Move a sandbox to another class"},
    {"fork", cli::fork, "Make copies of a sandbox as it is now"},
    {"snapshot", cli::snapshot, "Save a sandbox's state, for --from"},
    {"snapshots ls", cli::snapshots_ls, "List snapshots"},
    {"snapshots rm", cli::snapshots_rm, "Delete a snapshot"},
    {"snapshots files", cli::snapshots_files, "List a snapshot's workspace, with no VM"},
    {"snapshots read", cli::snapshots_read, "Print a file of a snapshot's workspace"},
    {"snapshots search", cli::snapshots_search, "Search a snapshot's workspace for a text"},
    {"network", cli::network, "Show or change what a sandbox may connect to"},
    {"egress", cli::egress, "List a sandbox's connections, or those that were refused"},
    {"forward", cli::forward, "Forward ports of this loopback to a sandbox's"},
    {"ssh", cli::ssh, "Log in to a sandbox with OpenSSH"},
    {"preview", cli::preview, "Print a link to a web server in a sandbox"},
    {"ui", cli::ui, "Print a link that signs a browser in to the page of sandboxes and logs"},
    {"mcp", cli::serve_mcp, "Serve a coding agent by the Model Context Protocol, on standard input and output"},
    {"ack", cli::ack, "Acknowledge a lost run, so that its project takes runs again"},
    {"cp", cli::cp, "Copy a file or folder into or out of a sandbox"},
    {"push", cli::push, "Send a sandbox's file to the operator's object store"},
    {"fs read", cli::fs_read, "Print a file of a sandbox"},
    {"fs write", cli::fs_write, "Replace a file of a sandbox with standard input"},
    {"fs stat", cli::fs_stat, "Describe a file of a sandbox"},
    {"fs ls", cli::fs_ls, "List a folder of a sandbox"},
    {"fs mv", cli::fs_mv, "Move a file or folder within a sandbox"},
    {"fs rm", cli::fs_rm, "Remove a file or folder of a sandbox"},
    {"fs mkdir", cli::fs_mkdir, "Make a folder in a sandbox, with its parents"},
    {"fs watch", cli::fs_watch, "Print changes to a file or folder of a sandbox"},
    {"limits", cli::limits, "Show the plan, the ceilings and the classes"},
    {"usage", cli::usage, "Show metered time and its cost, by month and project"},
    {"audit", cli::audit, "Print the audit log"},
    {"key create", cli::key_create, "Make an API key and print it, once"},
    {"key ls", cli::key_ls, "List API keys"},
    {"key revoke", cli::key_revoke, "Revoke an API key"},
    {"image build", cli::image_build, "Build an image from a recipe"},
    {"image import", cli::image_import, "Make an image of a container image, or of Packer's disk"},
    {"image test", cli::image_test, "Boot an image, and check what it promises"},
    {"image promote", cli::image_promote, "Point an image's name at it, once it has passed its test"},
    {"image rollback", cli::image_rollback, "Point a name at the image that it pointed at before"},
    {"image update", cli::image_update, "Build afresh, test and promote; alert if that fails"},
    {"image push", cli::image_push, "Send an image to the object store, for other hosts"},
    {"image pull", cli::image_pull, "Fetch an image from the object store, by its digest"},
    {"image ls", cli::image_ls, "List images"},
    {"image show", cli::image_show, "List an image's packages"},
    {"image diff", cli::image_diff, "List the packages that differ between two images"},
    {"image gc", cli::image_gc, "Remove the images and templates that nothing needs"},
    {"image stage", cli::image_stage, "Write out a recipe with all that it extends, for Packer"},
    {"arch", cli::arch, "Show or choose the architecture that a project runs on"},
    {"mask", cli::mask, "Mask secrets from standard input to standard output"},
    {"serve", cli::serve, "Run the supervisor in the foreground"},
    {"drain", cli::drain, "Take no new work, and let what is queued or running finish"},
    {"shutdown", cli::shutdown, "Stop the supervisor; sandboxes keep running"},
    {"doctor", cli::doctor, "Check this host"},
});

int print_help(std::string_view group) {
  print("Sandglass runs untrusted code in a fresh VM.\n\nUsage: sandglass COMMAND [--help]\n\n");
  for (const auto& each : subcommands) {
    if (each.name.starts_with(group)) print(fmt::format("  {:18}{}\n", each.name, each.summary));
  }
  return 0;
}

bool asks_for_help(std::string_view word) { return word == "help" || word == "--help" || word == "-h"; }

int dispatch(std::vector<std::string> words) {
  if (!words.empty() && (words[0] == "--version" || words[0] == "version")) {
    print("sandglass " SANDGLASS_VERSION "\n");
    return 0;
  }
  // The build and the shells ask for these two.
  if (!words.empty() && words[0] == "--manual") {
    print(manual_page(subcommands));
    return 0;
  }
  if (words.size() > 1 && words[0] == "--complete") {
    print(completions(subcommands, std::span(words).subspan(1)));
    return 0;
  }
  if (words.size() > 1 && words[0] == "help") {
    words.erase(words.begin());
    words.emplace_back("--help");
  }
  const auto starts_group = [&](const Subcommand& each) {
    return !words.empty() && each.name.starts_with(words[0] + " ");
  };
  const auto group = std::ranges::any_of(subcommands, starts_group) ? words[0] + " " : "";
  if (!group.empty()) words.erase(words.begin());
  if (words.empty() || asks_for_help(words[0])) return print_help(group);
  const auto name = group + words[0];
  std::vector<std::string_view> names;
  for (const auto& each : subcommands) {
    if (each.name.starts_with(group)) names.push_back(each.name);
    if (each.name != name) continue;
    words.erase(words.begin());
    Arguments arguments(name, std::move(words), each.summary);
    return each.work(arguments);
  }
  throw Error(Code::invalid_argument, "unknown command " + in_quotes(name) + suggestion(name, names));
}

}  // namespace
}  // namespace sandglass

int main(int count, char** words) {
  using namespace sandglass;
  std::signal(SIGPIPE, SIG_IGN);
  int code = exit_sandglass_failed;
  try {
    code = dispatch({words + 1, words + count});
  } catch (const std::exception& exception) {
    const auto* error = dynamic_cast<const Error*>(&exception);
    const bool reader_left = error != nullptr && error->error_number() == EPIPE;
    if (reader_left) code = 128 + SIGPIPE;
    if (!reader_left) say(exception.what());
  }
  ::_exit(code);  // Threads that wait for input or signals are still running.
}
