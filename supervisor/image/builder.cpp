#include "supervisor/image/builder.hpp"

#include <fmt/core.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>

#include "common/base/error.hpp"
#include "common/base/files.hpp"
#include "common/base/text.hpp"
#include "supervisor/host/download_settings.hpp"
#include "supervisor/host/process.hpp"

namespace sandglass {
namespace {

constexpr std::string_view step_mark = "sandglass: ";
constexpr std::size_t quoted_lines = 20;
constexpr std::size_t max_line_length = 400;

bool is_root() { return ::geteuid() == 0; }

std::string user_name() {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> buffer;
  ::getpwuid_r(::geteuid(), &entry, buffer.data(), buffer.size(), &found);
  return found == nullptr ? std::to_string(::geteuid()) : found->pw_name;
}

void require_subordinate_ids(const std::string& file) {
  const auto ranges = "\n" + read_file_if_present(file).value_or("");
  const auto lists = [&](const std::string& owner) { return ranges.find("\n" + owner + ":") != std::string::npos; };
  if (lists(user_name()) || lists(std::to_string(::geteuid()))) return;
  throw Error(
      Code::unavailable,
      fmt::format("building an image needs a range of ids for {} in {}; scripts/setup adds one", user_name(), file));
}

// Nothing of ours reaches the image's scripts but the way to the network and its registries.
std::vector<std::string> builder_environment() {
  std::vector<std::string> environment{"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
                                       "HOME=/root", "LC_ALL=C.UTF-8", "DEBIAN_FRONTEND=noninteractive"};
  for (const char* name : download_settings) {
    if (const char* value = std::getenv(name)) environment.push_back(fmt::format("{}={}", name, value));
  }
  if (const auto path = find_program("micromamba")) environment.push_back("MICROMAMBA=" + *path);
  return environment;
}

// An ordinary user is root inside, and so still reaches the store; the other ids come from /etc/subuid.
std::vector<std::string> in_namespaces(const std::vector<std::string>& command) {
  std::vector<std::string> argv{"unshare", "--mount", "--uts", "--ipc", "--pid", "--mount-proc", "--kill-child"};
  if (!is_root()) argv.insert(argv.end(), {"--map-root-user", "--map-auto"});
  argv.insert(argv.end(), command.begin(), command.end());
  return argv;
}

// Passes on the steps that the output announces, and remembers how the last one ended.
class Transcript {
 public:
  explicit Transcript(const Progress& progress) : progress_(progress) {}

  void read_to_end(int fd) {
    std::array<char, 4096> buffer;
    while (const auto count = read_some(fd, buffer)) {
      for (const char byte : std::string_view(buffer.data(), count)) add(byte);
    }
    end_line();
  }

  std::string failure() const {
    auto message = "the build failed while " + step_;
    for (const auto& line : lines_) message += "\n  " + line;
    return message;
  }

 private:
  void add(char byte) {
    if (byte == '\n' || byte == '\r') {
      end_line();
    } else if (line_.size() < max_line_length) {
      line_ += byte == '\t' ? ' ' : byte;
    }
  }

  void end_line() {
    const auto line = printable(std::exchange(line_, {}));
    if (line.starts_with(step_mark)) {
      step_ = line.substr(step_mark.size());
      lines_.clear();
      progress_(step_);
    } else if (!line.empty()) {
      if (lines_.size() == quoted_lines) lines_.erase(lines_.begin());
      lines_.push_back(line);
    }
  }

  const Progress& progress_;
  std::string step_ = "entering namespaces of its own";
  std::string line_;
  std::vector<std::string> lines_;
};

void run_as_root(const std::vector<std::string>& command, const Progress& progress) {
  auto output = make_pipe();
  Process process({.argv = in_namespaces(command),
                   .descriptors = {{1, output.writer.get()}, {2, output.writer.get()}},
                   .environment = builder_environment()});
  output.writer.reset();
  Transcript transcript(progress);
  try {
    transcript.read_to_end(output.reader.get());
  } catch (...) {
    // The output ends when the namespace's last process has, and only then can its files be removed.
    process.signal(SIGKILL);
    read_into(output.reader.get(), sink_to(open_file("/dev/null", O_WRONLY).get()));
    throw;
  }
  if (process.wait() != 0) throw Error(Code::invalid_argument, transcript.failure());
}

}  // namespace

void require_tool(const std::string& tool, std::string_view remedy) {
  if (const auto path = find_program(tool); path && file_exists(*path)) return;
  throw Error(Code::unavailable, fmt::format("building an image needs {}; {}", tool, remedy));
}

void require_package(const std::string& tool, std::string_view package) {
  require_tool(tool, fmt::format("install the Debian package {}", package));
}

void require_build_tools() {
  for (const char* name : download_settings) {
    if (const char* value = std::getenv(name); value == nullptr || !std::string_view(value).starts_with("/tmp/"))
      continue;
    throw Error(Code::unavailable, fmt::format("{} names a file in /tmp, which a build cannot see; move it", name));
  }
  require_package("mmdebstrap", "mmdebstrap");
  require_package("mke2fs", "e2fsprogs");
  require_package("unshare", "util-linux");
  require_package("mount", "mount");
  require_package("/usr/share/keyrings/debian-archive-keyring.gpg", "debian-archive-keyring");
  if (is_root()) return;
  require_package("newuidmap", "uidmap");
  require_subordinate_ids("/etc/subuid");
  require_subordinate_ids("/etc/subgid");
}

void run_builder(const std::vector<std::string>& arguments, const Progress& progress) {
  std::vector<std::string> command{"bash"};
  command.insert(command.end(), arguments.begin(), arguments.end());
  run_as_root(command, progress);
}

std::string run_host_tool(const std::vector<std::string>& argv, const std::string& what) {
  const auto capture = [] { return open_file(path_of(make_memory_file("").get()), O_RDWR); };
  const Fd output = capture();
  const Fd errors = capture();
  const int status = Process({argv, {{STDOUT_FILENO, output.get()}, {STDERR_FILENO, errors.get()}}}).wait();
  if (status == 0) return read_file(path_of(output.get()));
  const auto text = read_file(path_of(errors.get()));
  const auto lines = split(text, '\n');
  const auto cause =
      lines.empty() ? fmt::format("its tool ended with status {}", status) : printable(lines.back().substr(0, 1000));
  throw Error(Code::invalid_argument, fmt::format("cannot {}: {}", what, cause));
}

void remove_build_folder(const std::string& path) {
  try {
    remove_tree(path);
  } catch (const Error&) {
    run_as_root({"rm", "-rf", "--", path}, [](std::string_view) {});
  }
}

}  // namespace sandglass
