#include "supervisor/e2b/access.hpp"
#include "supervisor/e2b/files.hpp"
#include "supervisor/e2b/routes.hpp"
#include "supervisor/e2b/upload_body.hpp"

namespace sandglass::e2b {
namespace {

constexpr std::size_t most_files = 10'000;

struct Written {
  Entry entry;

  void fields(auto& field) {
    field("name", entry.name());
    field("type", entry.file.type);
    field("path", entry.file.name.path);
    field("metadata", entry.metadata());
  }
};

void download(const Call& call) {
  const auto tool = std::make_shared<FileTool>(call, ToolRequest{Tool::read, call.exchange.query("path").value_or("")});
  const auto first = tool->read();  // So that a failure to open comes before the reply has begun.
  call.exchange.set_header("Content-Disposition", "attachment");
  call.exchange.reply_stream("application/octet-stream", call.transfer([tool, first](const ByteSink& sink) {
    for (auto piece = first; piece; piece = tool->read()) sink(*piece);
  }));
}

StringMap attributes_in(const Exchange& exchange) {
  constexpr std::string_view prefix = "x-metadata-";
  StringMap attributes;
  for (const auto& header : exchange.header_names()) {
    const auto name = lower_case(header);
    if (name.starts_with(prefix))
      attributes[std::string(metadata_prefix) + name.substr(prefix.size())] = exchange.header(header);
  }
  return attributes;
}

ByteSource plain_body(const Call& call) {
  const auto coding = lower_case(call.exchange.header("Content-Encoding"));
  if (coding == "gzip") return gunzipped(call.body_source());
  if (coding.empty() || coding == "identity") return call.body_source();
  throw Error(Code::invalid_argument, "an upload may be compressed with gzip, but not with " + in_quotes(coding));
}

void read_files(const Call& call, const PartHandlers& handlers) {
  const auto body = call.transfer(plain_body(call));
  if (const auto type = call.exchange.header("Content-Type"); lower_case(type).starts_with("multipart/")) {
    read_parts(body, type, handlers);
  } else {
    handlers.on_begin("");
    body(handlers.on_content);
    handlers.on_end();
  }
}

void expect_path(const std::string& path) {
  if (path.empty()) throw Error(Code::invalid_argument, R"(a file needs a "path" in the query, or a name)");
}

std::vector<Entry> write_one(const Call& call, const std::string& path) {
  expect_path(path);
  std::optional<FileTool> tool;
  std::vector<Entry> entries;
  const auto begin = [&](const std::string& /*name*/) {
    if (tool) throw Error(Code::invalid_argument, R"(only one file can go to the "path")");
    tool.emplace(call, ToolRequest{.tool = Tool::write, .path = path, .attributes = attributes_in(call.exchange)});
  };
  const auto end = [&] {
    tool->end_input();
    entries = {tool->outcome()};
  };
  read_files(call, {begin, [&](std::string_view piece) { tool->write(piece); }, end});
  return entries;
}

// Starting a tool costs far more than a small file does, so one writes them all.
std::vector<Entry> write_named(const Call& call) {
  FileTool tool(call, {.tool = Tool::write_many, .attributes = attributes_in(call.exchange)});
  std::string unsent;
  std::size_t count = 0;
  const auto send = [&](FrameType type, std::string_view payload) {
    unsent += frame_bytes(type, payload);
    if (unsent.size() >= max_data_payload / 2) tool.write(std::exchange(unsent, {}));
  };
  const auto begin = [&](const std::string& name) {
    expect_path(name);
    if (++count > most_files) throw Error(Code::payload_too_large, "an upload has at most 10,000 files");
    send(FrameType::open, guest_path(name));
  };
  read_files(call,
             {begin, [&](std::string_view piece) { send(FrameType::data, piece); }, [&] { send(FrameType::end, {}); }});
  tool.write(unsent);
  tool.end_input();
  return tool.outcomes(count);
}

void upload(const Call& call) {
  const auto path = call.exchange.query("path");
  std::vector<Written> written;
  for (auto& entry : path ? write_one(call, *path) : write_named(call)) written.push_back({std::move(entry)});
  call.reply(written);
}

}  // namespace

std::vector<Endpoint> transfer_endpoints() {
  const std::vector<std::string_view> query{"path", "username", "signature", "signature_expiration"};
  return {{"GET", "/files", download, query}, {"POST", "/files", upload, query}};
}

}  // namespace sandglass::e2b
