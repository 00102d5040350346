#include <climits>

#include "supervisor/api/call.hpp"
#include "supervisor/api/routes.hpp"

namespace sandglass {
namespace {

std::string path_in(const Call& call, const std::string& name) {
  auto path = call.exchange.query(name).value_or("");
  if (path.empty() || path.size() >= PATH_MAX || path.find('\0') != std::string::npos) {
    throw Error(Code::invalid_argument,
                "the query needs " + in_quotes(name) + ": a path with no NUL, under 4096 bytes");
  }
  return path;
}

std::optional<std::uint16_t> mode_in(const Call& call) {
  const auto text = call.exchange.query("mode");
  if (!text) return std::nullopt;
  if (text->empty() || text->size() > 4 || text->find_first_not_of("01234567") != std::string::npos) {
    throw Error(Code::invalid_argument, in_quotes(*text) + " is not a mode; write it in octal, such as 644");
  }
  return std::stoi(*text, nullptr, 8);
}

std::shared_ptr<ToolCall> start_tool(const Call& call, Tool tool, const ByteSource& input = nullptr) {
  const auto user = call.exchange.query("user").value_or(agent_user);
  check_user_allowed(user, call.policy(), "");
  const ToolRequest request{.tool = tool,
                            .path = path_in(call, "path"),
                            .target = tool == Tool::move ? path_in(call, "to") : "",
                            .offset = call.query<std::uint64_t>("offset").value_or(0),
                            .length = call.query<std::uint64_t>("length"),
                            .mode = mode_in(call),
                            .recursive = call.flag("recursive"),
                            .follow = call.flag("follow")};
  return std::make_shared<ToolCall>(call.sandbox(), request, user, call.caller(), input);
}

void reply_with_output(const Call& call, Tool tool, const char* type) {
  const ByteSource output = [running = start_tool(call, tool)](const ByteSink& sink) { running->read(sink); };
  call.exchange.reply_stream(type, tool == Tool::read || tool == Tool::pack ? call.transfer(output) : output);
}

template <Tool tool>
void act(const Call& call) {
  const bool takes_body = tool == Tool::write || tool == Tool::unpack;
  start_tool(call, tool, takes_body ? call.transfer(call.body_source()) : nullptr)
      ->read([](std::string_view /*nothing*/) {});
  call.reply_done();
}

void read(const Call& call) { reply_with_output(call, Tool::read, "application/octet-stream"); }

void list_files(const Call& call) { reply_with_output(call, Tool::list, json_lines_type); }

void watch(const Call& call) { reply_with_output(call, Tool::watch, json_lines_type); }

void pack(const Call& call) { reply_with_output(call, Tool::pack, "application/x-tar"); }

void stat(const Call& call) {
  std::string text;
  start_tool(call, Tool::stat)->read([&](std::string_view piece) {
    if (text.append(piece).size() > max_data_payload) violation("the guest's description of a file has no end");
  });
  call.reply(decode<FileInfo>(text, Encoding::json));
}

}  // namespace

std::vector<Endpoint> file_endpoints() {
  return {
      {"GET", "/v1/sandboxes/{id}/files", read, {"path", "user", "offset", "length"}},
      {"PUT", "/v1/sandboxes/{id}/files", act<Tool::write>, {"path", "user", "mode"}},
      {"DELETE", "/v1/sandboxes/{id}/files", act<Tool::remove>, {"path", "user", "recursive"}},
      {"GET", "/v1/sandboxes/{id}/files/stat", stat, {"path", "user", "follow"}},
      {"GET", "/v1/sandboxes/{id}/files/list", list_files, {"path", "user", "recursive"}},
      {"GET", "/v1/sandboxes/{id}/files/watch", watch, {"path", "user", "recursive"}},
      {"POST", "/v1/sandboxes/{id}/files/move", act<Tool::move>, {"path", "user", "to"}},
      {"POST", "/v1/sandboxes/{id}/files/mkdir", act<Tool::mkdir>, {"path", "user", "mode"}},
      {"GET", "/v1/sandboxes/{id}/archive", pack, {"path", "user"}},
      {"PUT", "/v1/sandboxes/{id}/archive", act<Tool::unpack>, {"path", "user"}},
  };
}

}  // namespace sandglass
