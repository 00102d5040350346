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

void upload(const Call& call) {
  const auto attributes = attributes_in(call.exchange);
  std::optional<FileTool> file;
  std::vector<Written> written;
  const PartHandlers handlers{
      .on_begin =
          [&](const std::string& name) {
            const auto path = call.exchange.query("path").value_or(name);
            if (path.empty()) throw Error(Code::invalid_argument, R"(a file needs a "path" in the query, or a name)");
            if (!written.empty() && call.exchange.query("path"))
              throw Error(Code::invalid_argument, R"(only one file can go to the "path")");
            if (written.size() == most_files)
              throw Error(Code::payload_too_large, "an upload has at most 10,000 files");
            file.emplace(call, ToolRequest{.tool = Tool::write, .path = path, .attributes = attributes});
          },
      .on_content = [&](std::string_view piece) { file->write(piece); },
      .on_end =
          [&] {
            file->end_input();
            written.push_back({file->outcome()});
          }};
  const auto body = call.transfer(plain_body(call));
  if (const auto type = call.exchange.header("Content-Type"); lower_case(type).starts_with("multipart/")) {
    read_parts(body, type, handlers);
  } else {
    handlers.on_begin("");
    body(handlers.on_content);
    handlers.on_end();
  }
  call.reply(written);
}

}  // namespace

std::vector<Endpoint> transfer_endpoints() {
  const std::vector<std::string_view> query{"path", "username", "signature", "signature_expiration"};
  return {{"GET", "/files", download, query}, {"POST", "/files", upload, query}};
}

}  // namespace sandglass::e2b
