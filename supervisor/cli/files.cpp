// `cp`, `push` and `fs`.
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "common/archive/tar_writer.hpp"
#include "common/base/text.hpp"
#include "supervisor/cli/download.hpp"
#include "supervisor/cli/print.hpp"
#include "supervisor/cli/screen.hpp"
#include "supervisor/cli/subcommands.hpp"
#include "supervisor/spec/team.hpp"

namespace sandglass::cli {
namespace {

// A file in a sandbox, written ID:PATH, and who acts on it.
struct Remote {
  std::string id;
  std::string path;
  std::string user;

  // As for scp, a colon after a slash belongs to a local name.
  static std::optional<Remote> parse(const std::string& text, const std::optional<std::string>& user) {
    const auto colon = text.find(':');
    if (colon == 0 || colon == std::string::npos || text.find('/') < colon) return std::nullopt;
    return Remote{text.substr(0, colon), colon + 1 == text.size() ? "." : text.substr(colon + 1),
                  user.value_or(agent_user)};
  }

  Request request(const char* method, const char* route, StringMap query = {}) const {
    query.insert({{"path", path}, {"user", user}});
    return {method, sandbox_path(id, route), std::move(query)};
  }
  FileInfo examine(Api& api) const { return api.ask<FileInfo>(request("GET", "/files/stat", {{"follow", "true"}})); }
  bool is_folder(Api& api) const {
    try {
      return examine(api).type == "directory";
    } catch (const Error& error) {
      if (error.error_number() != ENOENT) throw;
      return false;
    }
  }
  void write(Api& api, int file, StringMap query) const {
    auto upload = request("PUT", "/files", std::move(query));
    upload.produce_body = [&](const ByteSink& sink) { read_into(file, sink); };
    api.call(upload);
  }
};

// As for cp: into a folder that exists, under the source's name; and "folder/." stands for what is in it.
std::string destination(std::string source, const std::string& target, bool is_folder) {
  while (source.size() > 1 && source.ends_with('/')) source.pop_back();
  const auto name = source.substr(source.rfind('/') + 1);
  return (is_folder || target.ends_with('/')) && name != ".." ? target + "/" + name : target;
}

void copy_in(const std::string& source, Remote target) {
  Api api;
  const Fd file = open_file(source, O_RDONLY);
  struct stat status{};
  ::fstat(file.get(), &status);
  target.path = destination(source, target.path, target.is_folder(api));
  if (!S_ISDIR(status.st_mode)) {
    target.write(api, file.get(), {{"mode", fmt::format("{:o}", status.st_mode & ACCESSPERMS)}});
    return;
  }
  auto upload = target.request("PUT", "/archive");
  upload.produce_body = [&](const ByteSink& sink) { pack_tree(file.get(), sink); };
  api.call(upload);
}

void copy_out(const Remote& source, const std::string& target) {
  Api api;
  const auto info = source.examine(api);
  std::error_code missing;
  const auto path = destination(source.path, target, std::filesystem::is_directory(target, missing));
  // A link under a name that the caller did not give may be an earlier download's.
  const bool is_stray_link = path != target && std::filesystem::is_symlink(path, missing);
  if (info.type != "directory") {
    if (is_stray_link) std::filesystem::remove(path);
    download_file(path, info.mode & ACCESSPERMS,
                  [&](const ByteSink& sink) { api.call(source.request("GET", "/files"), sink); });
  } else if (is_stray_link) {
    throw_errno("write through the link", path, ELOOP);
  } else {
    download_folder(api, source.request("GET", "/archive"), path);
  }
}

// What every `fs` command takes. Its other options go into the request's query.
class FileCommand {
 public:
  explicit FileCommand(Arguments& arguments) : arguments_(arguments) {
    arguments.required("ID:PATH", target_, "The sandbox and the path in it");
    arguments.optional("-u,--user", user_, "Act as this user [agent]");
  }

  FileCommand& option(const std::string& name, const std::string& help) {
    arguments_.optional("--" + name, values_[name], help);
    return *this;
  }
  FileCommand& recursive() {
    arguments_.flag("-r,--recursive", recursive_, "Also all that is beneath it");
    return *this;
  }
  Request parse(const char* method, const char* route) {
    arguments_.parse();
    const auto remote = Remote::parse(target_, user_);
    if (!remote) throw Error(Code::invalid_argument, in_quotes(target_) + " is not ID:PATH");
    auto request = remote->request(method, route);
    if (recursive_) request.query["recursive"] = "true";
    for (const auto& [name, value] : values_) {
      if (value) request.query[name] = *value;
    }
    return request;
  }

 private:
  Arguments& arguments_;
  std::string target_;
  std::optional<std::string> user_;
  std::map<std::string, std::optional<std::string>> values_;
  bool recursive_ = false;
};

std::string line_for(const FileInfo& file) {
  return fmt::format("{:9} {:4o} {:>5} {:>12} {} {}{}", file.type, file.mode, file.uid, file.size.bytes,
                     to_text(file.modified_at), file.name.exact(), file.target ? " -> " + *file.target : "");
}

std::string line_for(const FileEvent& event) { return event.event + " " + event.name.exact(); }

template <typename Item>
int print_lines(Arguments& arguments, FileCommand& command, const char* route) {
  bool json = false;
  arguments.flag("--json", json, "Print each as a line of JSON");
  Api().call_for_lines(command.parse("GET", route), [&](std::string_view line) {
    const auto item = decode<Item>(line, Encoding::json);
    json ? print_json(item, Encoding::json) : print(printable(line_for(item)) + "\n");
  });
  return 0;
}

int send(const Request& request) {
  Api().call(request);
  return 0;
}

}  // namespace

int cp(Arguments& arguments) {
  std::string source;
  std::string target;
  std::optional<std::string> user;
  bool recursive = false;
  arguments.required("SOURCE", source, "A file or folder, here or as ID:PATH");
  arguments.required("TARGET", target, "The same, on the other side");
  arguments.optional("-u,--user", user, "Act as this user in the sandbox [agent]");
  arguments.flag("-r,-R,--recursive", recursive, "");  // Folders are always copied whole.
  arguments.parse();
  const auto from = Remote::parse(source, user);
  const auto to = Remote::parse(target, user);
  if (from.has_value() == to.has_value()) {
    throw Error(Code::invalid_argument,
                "exactly one side must be ID:PATH; start a local name that has a colon with ./");
  }
  from ? copy_out(*from, target) : copy_in(source, *to);
  return 0;
}

int push(Arguments& arguments) {
  std::string file;
  std::optional<std::string> user;
  bool json = false;
  arguments.required("ID:PATH", file, "The file, in a running sandbox");
  arguments.optional("-u,--user", user, "Who reads it [agent]");
  arguments.json_flag(json);
  arguments.parse();
  const auto remote = Remote::parse(file, user);
  if (!remote) throw Error(Code::invalid_argument, in_quotes(file) + " is not ID:PATH");
  const auto reply = Api().call(post(sandbox_path(remote->id, "/push"), PushRequest{remote->path, remote->user}));
  const auto pushed = decode<PushedFile>(reply, Encoding::json);
  json ? print_json(pushed) : print(printable(pushed.url) + "\n");
  say(fmt::format("pushed and verified {} (sha256 {})", to_text(pushed.size), pushed.sha256));
  return 0;
}

int fs_read(Arguments& arguments) {
  const auto request = FileCommand(arguments)
                           .option("offset", "Start at this byte")
                           .option("length", "Read at most this many bytes")
                           .parse("GET", "/files");
  Screen screen(Screen::Style::filtered);
  Api().call(request, [&](std::string_view piece) { screen.write(STDOUT_FILENO, piece); });
  return 0;
}

int fs_write(Arguments& arguments) {
  auto request = FileCommand(arguments).option("mode", "Its mode, in octal").parse("PUT", "/files");
  request.produce_body = [](const ByteSink& sink) { read_into(STDIN_FILENO, sink); };
  return send(request);
}

int fs_stat(Arguments& arguments) {
  FileCommand command(arguments);
  return print_lines<FileInfo>(arguments, command, "/files/stat");
}

int fs_ls(Arguments& arguments) {
  return print_lines<FileInfo>(arguments, FileCommand(arguments).recursive(), "/files/list");
}

int fs_watch(Arguments& arguments) {
  return print_lines<FileEvent>(arguments, FileCommand(arguments).recursive(), "/files/watch");
}

int fs_mv(Arguments& arguments) {
  FileCommand command(arguments);
  std::string to;
  arguments.required("TO", to, "The new path");
  auto request = command.parse("POST", "/files/move");
  // People write the sandbox's id again, as they would for cp.
  const auto again = Remote::parse(to, std::nullopt);
  request.query["to"] = again && request.path.starts_with(sandbox_path(again->id, "/")) ? again->path : to;
  return send(request);
}

int fs_rm(Arguments& arguments) { return send(FileCommand(arguments).recursive().parse("DELETE", "/files")); }

int fs_mkdir(Arguments& arguments) {
  return send(FileCommand(arguments).option("mode", "Its mode, in octal").parse("POST", "/files/mkdir"));
}

}  // namespace sandglass::cli
