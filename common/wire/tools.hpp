// The agent's tools. Each runs as a process of its own, like any command, so that it has its user's permissions and
// can hang or run out of memory without harm. It takes and gives data on its standard streams; when it fails, it
// writes a Failure to standard error and exits with 1.
#pragma once

#include "common/bundle/entry.hpp"
#include "common/wire/messages.hpp"

namespace sandglass {

enum class Tool : std::uint8_t {
  read,
  write,
  stat,
  list,
  move,
  remove,
  mkdir,
  watch,
  pack,
  unpack,
  adopt,
  seal,
  bundle,
  connect,
  write_many  // For each file its input has frames: `open` with the path, `data`, and `end`. It describes them all.
};
inline std::span<const std::string_view> names_of(Tool /*tag*/) {
  static constexpr auto names =
      std::to_array<std::string_view>({"read", "write", "stat", "list", "move", "remove", "mkdir", "watch", "pack",
                                       "unpack", "adopt", "seal", "bundle", "connect", "write_many"});
  return names;
}

struct ToolRequest {
  Tool tool = Tool::stat;
  std::string path;
  std::string target;
  std::uint64_t offset = 0;
  std::optional<std::uint64_t> length;
  std::optional<std::uint16_t> mode;
  std::uint16_t port = 0;
  bool recursive = false;
  bool follow = false;
  std::optional<BundleRequest> bundle;
  // What is described has its absolute path, the names of its owners and its attributes. A tool that makes or moves a
  // file describes it afterwards, `mkdir` refuses a folder that exists, and `watch` takes only a folder.
  bool detailed = false;
  std::optional<std::uint32_t> depth;  // Of a recursive list.
  StringMap attributes;                // For `write`: extended ones, without "user.".
  // For a tool that root runs: it starts in this user's home and makes files of theirs. It keeps root's access to other
  // files only if they have sudo.
  std::optional<std::string> on_behalf_of;

  void fields(auto& field) {
    field.required("tool", tool);
    field("path", path);
    field("target", target);
    field("offset", offset);
    field("length", length);
    field("mode", mode);
    field("port", port);
    field("recursive", recursive);
    field("follow", follow);
    field("bundle", bundle);
    field("detailed", detailed);
    field("depth", depth);
    field("attributes", attributes);
    field("on_behalf_of", on_behalf_of);
  }
};

CommandSpec tool_command(const ToolRequest& request, const std::string& user);
// Why a tool did not succeed, given what it wrote to standard error.
Error tool_error(const CommandResult& result, std::string_view errors);

// A file name for JSON, which cannot carry every byte: `path_hex` has the exact ones where `path` cannot.
struct JsonPath {
  std::string path;
  std::optional<std::string> path_hex;

  static JsonPath of(const std::string& name);
  std::string exact() const;

  void fields(auto& field) {
    field("path", path);
    field("path_hex", path_hex);
  }
};

// What `stat` writes, and `list` a line each, as JSON.
struct FileInfo {
  JsonPath name;
  std::string type;  // file, directory, link or other.
  ByteSize size;
  std::uint16_t mode = 0;
  std::uint32_t uid = 0;
  std::uint32_t gid = 0;
  Timestamp modified_at;
  std::optional<std::string> target;
  // Only in a detailed one.
  std::optional<std::string> owner;
  std::optional<std::string> group;
  std::optional<StringMap> attributes;

  void fields(auto& field) {
    name.fields(field);
    field("type", type);
    field("size", size);
    field("mode", mode);
    field("uid", uid);
    field("gid", gid);
    field("modified_at", modified_at);
    field("target", target);
    field("owner", owner);
    field("group", group);
    field("attributes", attributes);
  }
};

// What `watch` writes, a line each, as JSON.
struct FileEvent {
  std::string event;  // ready, created, modified, removed, moved_away, attributes or overflow.
  JsonPath name;
  std::optional<FileInfo> file;  // For a detailed watch, if it is still there.

  void fields(auto& field) {
    field("event", event);
    name.fields(field);
    field("file", file);
  }
};

}  // namespace sandglass
