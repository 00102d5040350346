#include <fmt/core.h>

#include "common/archive/unpack.hpp"
#include "common/base/text.hpp"
#include "supervisor/mcp/excerpt.hpp"
#include "supervisor/mcp/tools.hpp"
#include "supervisor/spec/team.hpp"

namespace sandglass::mcp {
namespace {

Request about_file(Invocation& call, const char* method, const std::string& route) {
  return {method,
          call.path(route),
          {{"path", call.argument("path").value()}, {"user", call.argument("user").value_or(agent_user)}}};
}

// The guest decides how much comes, whatever was asked for.
void download(Api& api, const Request& request, ByteSize limit, const ByteSink& sink) {
  ByteSize size;
  api.call(request, [&](std::string_view piece) {
    size.bytes += piece.size();
    if (size > limit)
      throw Error(Code::payload_too_large, "it is larger than " + to_text(limit) + "; take a part of it");
    sink(piece);
  });
}

Answer read_file(Invocation& call) {
  const auto offset = call.argument<std::uint64_t>("offset").value_or(0);
  auto request = about_file(call, "GET", "/files");
  request.query["offset"] = std::to_string(offset);
  request.query["length"] = std::to_string(excerpt_size + 1);
  std::string bytes;
  download(call.api, request, {excerpt_size + 1}, [&](std::string_view piece) { bytes += piece; });
  const auto shown = leading_part(bytes);
  if (shown.find('\0') != std::string_view::npos) {
    return {"The file is binary. Copy it out with pull_outputs, or examine it with exec.", true};
  }
  std::string text(shown);
  if (!is_utf8(shown)) text += "\n[bytes that are not UTF-8 are shown as U+FFFD]";
  if (shown.size() < bytes.size())
    text += fmt::format("\n[more follows; call read_file with offset {}]", offset + shown.size());
  return {text.empty() ? "[the file has nothing from this offset]" : text};
}

Answer write_file(Invocation& call) {
  auto request = about_file(call, "PUT", "/files");
  request.body = call.argument("content").value();
  if (call.argument<bool>("executable").value_or(false)) request.query["mode"] = "755";
  call.api.call(request);
  return {fmt::format("Wrote {} bytes to {}.", request.body.size(), request.query["path"])};
}

Answer pull_outputs(Invocation& call) {
  const auto limit = call.api.ask<Limits>({"GET", "/v1/limits"}).bundle.total_size;
  auto stat = about_file(call, "GET", "/files/stat");
  stat.query["follow"] = "true";
  const bool is_folder = call.api.ask<FileInfo>(stat).type == "directory";
  const auto request = about_file(call, "GET", is_folder ? "/archive" : "/files");
  const auto produce = [&](const ByteSink& sink) { download(call.api, request, limit, sink); };
  const auto& path = request.query.at("path");
  const auto name = path.substr(path.rfind('/') + 1);
  const auto made = call.grant.folder.fill_new(call.argument("to").value(), [&](int folder) {
    if (is_folder) unpack_tar(produce, folder);
    if (!is_folder) produce(sink_to(open_file(name, O_WRONLY | O_CREAT | O_EXCL, 0666, folder).get()));
  });
  return {fmt::format("Copied to {}{}. It comes from untrusted code.", made, is_folder ? "" : "/" + name)};
}

}  // namespace

std::vector<ToolDefinition> file_tools() {
  const auto path = required("path", "In the sandbox. For agent, a relative path starts at /workspace");
  return {
      {"read_file",
       "Read a text file of a sandbox, 16 KB at a time.",
       read_file,
       {sandbox_parameter, path, {"offset", "The byte to start at", Kind::number}, user_parameter},
       true},
      {"write_file",
       "Make or replace a text file in a sandbox, with its missing parents.",
       write_file,
       {sandbox_parameter,
        path,
        required("content", "All of it"),
        {"executable", "Whether to give it mode 755", Kind::flag},
        user_parameter}},
      {"pull_outputs",
       "Copy a file, or the content of a folder, from a sandbox into a new folder on the host.",
       pull_outputs,
       {sandbox_parameter, path,
        required("to", "A folder that does not exist yet, beneath the one that the user granted"), user_parameter}},
  };
}

}  // namespace sandglass::mcp
