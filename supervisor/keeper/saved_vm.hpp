// A saved VM, version 1: a folder that never changes, with the layers of its disk, perhaps its memory, and `manifest`,
// a SavedVm as MessagePack. Snapshots, paused sandboxes and forks that have yet to start are all this. It holds
// secrets.
#pragma once

#include "supervisor/spec/records.hpp"

namespace sandglass {

constexpr int saved_vm_version = 1;
constexpr const char* saved_manifest = "manifest";

enum class SavedMemory : std::uint8_t { none, changed, whole };
inline std::span<const std::string_view> names_of(SavedMemory /*tag*/) {
  static constexpr auto names = std::to_array<std::string_view>({"none", "changed", "whole"});
  return names;
}

// A process that still ran, or whose output was still open.
struct SavedProcess {
  std::uint32_t stream = 0;
  std::string input;  // That it has yet to be sent.
  bool input_ends = false;
  std::optional<Duration> time_left;

  void fields(auto& field) {
    field("stream", stream);
    field("input", input);
    field("input_ends", input_ends);
    field("time_left", time_left);
  }
};

struct SavedCommand {
  std::uint32_t number = 0;
  CommandRecord record;
  std::optional<SavedProcess> process;
  bool takes_input = false;
  bool hangs_up = false;
  std::uint64_t input_size = 0;
  std::optional<std::string> request_id;
  std::int64_t fingerprint = 0;
  std::optional<std::string> memo;

  void fields(auto& field) {
    field("number", number);
    field("record", record);
    field("process", process);
    field("takes_input", takes_input);
    field("hangs_up", hangs_up);
    field("input_size", input_size);
    field("request_id", request_id);
    field("fingerprint", fingerprint);
    field("memo", memo);
  }
};

// Who has been at work in the workspace, which decides where a privileged step may start.
struct WorkspaceHistory {
  bool touched = false;  // By a user who is not privileged.
  bool sealed = false;
  // Since root's files were last handed over.
  bool runner_made_files = false;
  bool root_made_files = false;

  void fields(auto& field) {
    field("touched", touched);
    field("sealed", sealed);
    field("runner_made_files", runner_made_files);
    field("root_made_files", root_made_files);
  }
};

// What a keeper hands down to the next.
struct Heritage {
  std::string sandbox;
  SandboxSpec spec;  // With the network policy that was in force.
  std::vector<Variable> variables;
  std::vector<std::string> declared;
  std::vector<std::string> hidden;
  std::vector<SavedCommand> commands;
  std::uint64_t logged = 0;
  WorkspaceHistory workspace;
  std::optional<Checkout> checkout;

  void fields(auto& field) {
    field("sandbox", sandbox);
    field("spec", spec);
    field("variables", variables);
    field("declared", declared);
    field("hidden", hidden);
    field("commands", commands);
    field("logged", logged);
    field("workspace", workspace);
    field("checkout", checkout);
  }
};

struct SavedVm {
  int version = saved_vm_version;
  SavedMemory memory = SavedMemory::none;
  Size size;
  std::string template_name;  // Empty if templates were off.
  bool over_template = false;
  bool needs_memory = false;  // Its disk cannot boot alone.
  std::uint32_t layers = 0;
  std::optional<BundleSummary> index;  // Stored as a bundle is.
  Heritage heritage;

  void fields(auto& field) {
    field.required("version", version);
    field("memory", memory);
    field("size", size);
    field("template", template_name);
    field("over_template", over_template);
    field("needs_memory", needs_memory);
    field("layers", layers);
    field("index", index);
    field("heritage", heritage);
  }
};

struct SaveOrder {
  std::string folder;  // To be made, in the keeper's base folder.
  SavedMemory memory = SavedMemory::none;
  bool index = false;
  bool pause = false;      // The VM is then destroyed, and the folder becomes keeper_file::paused.
  bool transient = false;  // Only for forks that go on from its memory, so the guest need not write its files out.

  void fields(auto& field) {
    field("folder", folder);
    field("memory", memory);
    field("index", index);
    field("pause", pause);
    field("transient", transient);
  }
};

}  // namespace sandglass
