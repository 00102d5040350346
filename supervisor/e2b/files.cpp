#include "supervisor/e2b/files.hpp"

#include "supervisor/e2b/access.hpp"

namespace sandglass::e2b {
namespace {

// E2B's daemon is root and only gives files to the user, so programs write wherever they like. `user` has sudo anyway.
KeeperRequest start_of(const Call& call, ToolRequest request) {
  const auto user = user_of(call);
  request.path = guest_path(request.path);
  request.target = guest_path(request.target);
  request.detailed = true;
  if (user == default_user && call.policy().allow_root) request.on_behalf_of = user;
  return {.operation = Operation::start, .command = tool_command(request, request.on_behalf_of ? "root" : user)};
}

}  // namespace

std::string Entry::name() const {
  const auto& path = file.name.path;
  return path == "/" ? path : path.substr(path.rfind('/') + 1);
}

std::string Entry::type() const {
  if (file.type == "file") return "FILE_TYPE_FILE";
  if (file.type == "directory") return "FILE_TYPE_DIRECTORY";
  return file.type == "link" ? "FILE_TYPE_SYMLINK" : "FILE_TYPE_UNSPECIFIED";
}

std::string Entry::permissions() const {
  std::string text = "-rwxrwxrwx";
  if (file.type == "directory") text[0] = 'd';
  if (file.type == "link") text[0] = 'L';
  for (unsigned bit = 0; bit < 9; ++bit) {
    if ((file.mode & (1U << bit)) == 0) text[9 - bit] = '-';
  }
  return text;
}

StringMap Entry::metadata() const {
  StringMap found;
  for (const auto& [key, value] : file.attributes.value_or(StringMap{})) {
    if (key.starts_with(metadata_prefix)) found[key.substr(metadata_prefix.size())] = value;
  }
  return found;
}

FileTool::FileTool(const Call& call, ToolRequest request, Caller caller)
    : call_(call.sandbox(), start_of(call, std::move(request)), caller) {}

void FileTool::write(std::string_view input) {
  call_.send_input([&](const ByteSink& sink) { sink(input); });
}

std::optional<std::string_view> FileTool::read(std::optional<Duration> patience) {
  while (const auto frame = call_.receive(patience)) {
    if (frame->type == FrameType::data && !frame->payload.empty()) return frame->payload;
    if (frame->type == FrameType::error_data) errors_ += frame->payload.substr(0, max_data_payload - errors_.size());
    if (frame->type != FrameType::result) continue;
    const auto result = decode<CommandRecord>(frame->payload).result.value();
    if (result.reason == CommandEnd::lost) throw Error(Code::sandbox_ended, "it ended during the operation");
    if (!result.succeeded()) throw tool_error(result, errors_);
    return std::nullopt;
  }
  return "";
}

std::optional<std::string_view> FileTool::read_line(std::optional<Duration> patience) {
  for (;;) {
    if (const auto end = lines_.view().find('\n'); end != std::string_view::npos) {
      const auto line = lines_.view().substr(0, end);
      if (line.empty()) violation("the guest's description of a file is empty");
      lines_.consume(end + 1);
      return line;
    }
    if (lines_.size() > max_data_payload) violation("the guest's description of a file has no end");
    const auto piece = read(patience);
    if (!piece || piece->empty()) return piece;
    lines_.append(*piece);
  }
}

std::vector<Entry> FileTool::outcomes(std::size_t count) {
  std::vector<Entry> entries;
  while (entries.size() < count) {
    const auto line = read_line();
    if (!line) throw Error(Code::conflict, "the image's agent is too old to describe a file; build the image again");
    entries.push_back({decode<FileInfo>(*line, Encoding::json)});
  }
  if (read()) violation("the guest described a file twice");
  return entries;
}

}  // namespace sandglass::e2b
