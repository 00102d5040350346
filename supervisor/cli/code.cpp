// `code`.
#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>
#include <thread>

#include "common/base/files.hpp"
#include "common/base/text.hpp"
#include "supervisor/cli/api.hpp"
#include "supervisor/cli/download.hpp"
#include "supervisor/cli/log_view.hpp"
#include "supervisor/cli/print.hpp"
#include "supervisor/cli/screen.hpp"
#include "supervisor/cli/subcommands.hpp"
#include "supervisor/cli/values.hpp"
#include "supervisor/spec/cell.hpp"

namespace sandglass::cli {
namespace {

class Notebook {
 public:
  int run(std::string code) {
    request.code = std::move(code);
    auto result = decode<CellResult>(api_.call(post(sandbox_path(id, "/cells"), request)), Encoding::json);
    json ? print_json(result) : show(result);
    for (const auto& plot : result.plots) say("plot: " + (out ? fetch(plot) : id + ":" + plot));
    if (result.truncated) say("the rest of the output was left out; write it to a file");
    if (result.restarted)
      say("the interpreter has gone, with its variables: " + result.error.value_or(CellError{}).message);
    if (result.timed_out && !result.restarted) say("the cell reached its time limit; the variables are kept");
    if (result.timed_out) return exit_time_limit;
    return result.error ? 1 : 0;
  }

  // An empty line ends a cell. It holds the sandbox as a client, so that leaving lets one that pauses do so soon.
  int converse() {
    std::thread([sandbox = id] {
      try {
        Api api;
        read_log(api, sandbox, "/logs", {{"follow", "true"}, {"hold", "true"}, {"tail", "0"}}, [](const LogEvent&) {});
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the next cell says what is wrong.
      }
    }).detach();
    say("an empty line runs the cell, and Ctrl-D leaves");
    std::array<char, 4096> line{};
    for (std::string cell;;) {
      write_all(STDERR_FILENO, cell.empty() ? ">>> " : "... ");
      const std::string_view text(line.data(), read_some(STDIN_FILENO, line));
      cell += trim(text).empty() ? "" : text;
      if (trim(text).empty() && !cell.empty()) run(std::exchange(cell, {}));
      if (text.empty()) return 0;
    }
  }

  std::string id;
  CellRequest request;
  std::optional<std::string> out;
  bool json = false;

 private:
  void show(const CellResult& result) {
    screen_.write(STDOUT_FILENO, result.out);
    screen_.write(STDERR_FILENO, result.err);
    for (const auto& value : result.values) screen_.write(STDOUT_FILENO, value + "\n");
    if (result.error && !result.restarted) screen_.write(STDERR_FILENO, result.error->traceback + "\n");
    screen_.end_line();
  }

  // The guest chose the name, so only a number is taken from it.
  std::string fetch(const std::string& plot) {
    const auto digits = plot.substr(plot.rfind('-') + 1);
    const auto number = parse_integer<std::uint32_t>(std::string_view(digits).substr(0, digits.find('.')));
    auto target = fmt::format("{}/plot-{}.png", *out, number.value_or(0));
    make_directories(*out, 0777);
    if (std::filesystem::is_symlink(target)) std::filesystem::remove(target);
    download_file(target, 0644, [&](const ByteSink& sink) {
      api_.call({"GET", sandbox_path(id, "/files"), {{"path", plot}}}, sink);
    });
    return target;
  }

  Api api_;
  Screen screen_{Screen::Style::filtered};
};

}  // namespace

int code(Arguments& arguments) {
  Notebook notebook;
  std::optional<std::string> text;
  std::optional<std::string> file;
  std::optional<std::string> language;
  std::optional<std::string> timeout;
  arguments.required("ID", notebook.id, "A sandbox of the image data");
  arguments.optional("FILE", file, "The cell's code [standard input]");
  arguments.optional("-c,--code", text, "The cell's code");
  arguments.optional("-l,--language", language, "python or r [python; r for a file that ends in .R]");
  arguments.optional("--timeout", timeout, "When to interrupt the cell [60s]");
  arguments.optional("-o,--out", notebook.out, "Copy plots to this folder");
  arguments.json_flag(notebook.json);
  arguments.parse();
  if (text && file) throw Error(Code::invalid_argument, "give the code with -c or in a file, not both");
  if (!language && lower_case(file.value_or("")).ends_with(".r")) language = "r";
  notebook.request = decode<CellRequest>(encode(StringMap{{"code", ""}, {"language", language.value_or("python")}}));
  if (timeout) notebook.request.timeout = duration_option("--timeout", *timeout);
  if (!text && !file && ::isatty(STDIN_FILENO) != 0) return notebook.converse();
  if (!text) {
    const Fd input = file ? open_file(*file, O_RDONLY) : duplicate(STDIN_FILENO);
    read_into(input.get(), [&bytes = text.emplace()](std::string_view piece) { bytes += piece; }, (2_MiB).bytes);
  }
  return notebook.run(text->starts_with("\xef\xbb\xbf") ? text->substr(3) : *text);
}

}  // namespace sandglass::cli
