// Bodies of the requests and replies about snapshots, forks, pauses and sizes.
#pragma once

#include "supervisor/spec/records.hpp"

namespace sandglass {

constexpr std::uint32_t max_forks = 16;

struct SnapshotRecord {
  std::string id;
  std::optional<std::string> name;  // It stands for the project's newest snapshot that has it.
  std::string account;
  std::string project;
  std::string sandbox;
  std::string image;
  std::string image_digest;
  std::string size_class;
  Size size;
  bool memory = true;
  std::optional<BundleSummary> index;
  std::optional<Checkout> checkout;
  ByteSize stored;  // With the layers that it shares.
  Timestamp created_at;

  void fields(auto& field) {
    field("id", id);
    field("name", name);
    field("account", account);
    field("project", project);
    field("sandbox", sandbox);
    field("image", image);
    field("image_digest", image_digest);
    field("class", size_class);
    field("size", size);
    field("memory", memory);
    field("index", index);
    field("checkout", checkout);
    field("stored", stored);
    field("created_at", created_at);
  }
};

struct SnapshotRequest {
  bool memory = true;
  bool index = false;  // Exports the workspace, to be read with no VM.
  std::optional<std::string> name;

  void fields(auto& field) {
    field("memory", memory);
    field("index", index);
    field("name", name);
  }
};

struct ForkRequest {
  std::uint32_t count = 1;
  bool memory = true;
  std::optional<Duration> timeout;
  bool queue = true;

  void fields(auto& field) {
    field("count", count);
    field("memory", memory);
    field("timeout", timeout);
    field("queue", queue);
  }
};

struct PauseRequest {
  bool memory = true;

  void fields(auto& field) { field("memory", memory); }
};

struct ResumeRequest {
  bool memory = true;               // Without it, the disk boots.
  std::optional<Duration> timeout;  // A new time limit, from now. Left out, what was left of the old one.

  void fields(auto& field) {
    field("memory", memory);
    field("timeout", timeout);
  }
};

struct ResizeRequest {
  SizeRequest size;
  bool clean = false;  // Leaves the interpreters' variables behind.

  void fields(auto& field) {
    field.required("class", size);
    field("clean", clean);
  }
};

struct Resized {
  SandboxRecord sandbox;
  std::vector<std::string> lost_variables;

  void fields(auto& field) {
    sandbox.fields(field);
    field("lost_variables", lost_variables);
  }
};

// A line of a file in a snapshot's index.
struct SearchHit {
  std::string path;
  std::uint64_t line = 0;
  std::string text;

  void fields(auto& field) {
    field("path", path);
    field("line", line);
    field("text", text);
  }
};

}  // namespace sandglass
