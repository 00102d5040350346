#include "supervisor/e2b/files.hpp"
#include "supervisor/e2b/routes.hpp"
#include "supervisor/e2b/rpc.hpp"

namespace sandglass::e2b {
namespace {

constexpr ByteSize largest_listing = 32_MiB;

struct PathRequest {
  std::string path;
  std::uint32_t depth = 1;

  void fields(auto& field) {
    field("path", path);
    field("depth", depth);
  }
};

struct MoveRequest {
  std::string source;
  std::string destination;

  void fields(auto& field) {
    field.required("source", source);
    field.required("destination", destination);
  }
};

void reply_with_outcome(const Call& call, const ToolRequest& request) {
  call.reply(Named<Entry>{"entry", FileTool(call, request).outcome()});
}

template <Tool tool>
void act(const Call& call) {
  reply_with_outcome(call, {tool, request_of<PathRequest>(call).path});
}

void move(const Call& call) {
  const auto [source, destination] = request_of<MoveRequest>(call);
  reply_with_outcome(call, {Tool::move, source, destination});
}

void remove(const Call& call) {
  const auto path = request_of<PathRequest>(call).path;
  if (path.empty()) throw Error(Code::invalid_argument, "name the file or folder to remove");
  try {
    FileTool(call, {.tool = Tool::remove, .path = path, .recursive = true}).read();
  } catch (const Error& error) {
    if (error.code() != Code::not_found) throw;
  }
  call.reply_done();
}

void list_folder(const Call& call) {
  const auto [path, depth] = request_of<PathRequest>(call);
  FileTool tool(call, {.tool = Tool::list, .path = path, .recursive = true, .depth = depth});
  std::string entries;
  while (const auto line = tool.read_line()) {
    entries.append(entries.empty() ? "" : ",")
        .append(encode(Entry{decode<FileInfo>(*line, Encoding::json)}, Encoding::json));
    if (entries.size() <= largest_listing.bytes) continue;
    throw Error(Code::payload_too_large,
                "the listing is larger than " + to_text(largest_listing) + "; ask for less depth");
  }
  call.exchange.reply(200, json_type, R"({"entries":[)" + entries + "]}");
}

}  // namespace

std::vector<Endpoint> filesystem_endpoints() {
  return {
      {"POST", "/filesystem.Filesystem/Stat", act<Tool::stat>},
      {"POST", "/filesystem.Filesystem/MakeDir", act<Tool::mkdir>},
      {"POST", "/filesystem.Filesystem/Move", move},
      {"POST", "/filesystem.Filesystem/Remove", remove},
      {"POST", "/filesystem.Filesystem/ListDir", list_folder},
  };
}

}  // namespace sandglass::e2b
