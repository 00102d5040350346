// The agent's file tools, as E2B's daemon would act.
#pragma once

#include "supervisor/api/call.hpp"

namespace sandglass::e2b {

// Metadata is kept in extended attributes, under the names that E2B gives it.
constexpr std::string_view metadata_prefix = "e2b.";

struct Entry {
  FileInfo file;

  std::string name() const;
  std::string type() const;
  std::string permissions() const;
  StringMap metadata() const;

  void fields(auto& field) {
    field("name", name());
    field("type", type());
    field("path", file.name.path);
    field("size", file.size);
    field("mode", file.mode);
    field("permissions", permissions());
    field("owner", file.owner);
    field("group", file.group);
    field("modifiedTime", file.modified_at);
    field("symlinkTarget", file.target);
    field("metadata", metadata());
  }
};

// One tool at work, whose paths are as the SDK gave them. Destroying it kills the tool.
class FileTool {
 public:
  FileTool(const Call& call, ToolRequest request) : FileTool(call, std::move(request), call.caller()) {}
  // For one that outlives the call.
  FileTool(const Call& call, ToolRequest request, Caller caller);

  void write(std::string_view input);
  void end_input() { call_.send(FrameType::end); }
  // The next piece of output, which is empty if `patience` ran out. Nothing at the end; throws if the tool failed.
  std::optional<std::string_view> read(std::optional<Duration> patience = std::nullopt);
  // The same, a line at a time and without its line feed.
  std::optional<std::string_view> read_line(std::optional<Duration> patience = std::nullopt);
  // Gives the file that it describes once it has succeeded.
  Entry outcome() { return outcomes(1).front(); }
  std::vector<Entry> outcomes(std::size_t count);

 private:
  SandboxCall call_;
  std::string errors_;
  ByteQueue lines_;
};

}  // namespace sandglass::e2b
