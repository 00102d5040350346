// Between a supervisor and a keeper, which may be of an older version: fields are only added.
//
// A keeper gets its Orders and a listening socket in a commission (commission.hpp). Each connection to that
// socket is one operation: an `open` frame with a KeeperRequest, answered by a `failure` or as Operation says.
#pragma once

#include "supervisor/keeper/saved_vm.hpp"
#include "supervisor/spec/records.hpp"
#include "supervisor/vm/files.hpp"

namespace sandglass {

constexpr int keeper_protocol_version = 1;

// What a keeper leaves in its folder.
namespace keeper_file {
constexpr const char* socket = "keeper.sock";
constexpr const char* lock = "keeper.lock";  // The kernel knows which process holds it.
constexpr const char* status = "status.json";
constexpr const char* log = "log";
constexpr const char* console = "console";
constexpr const char* source = "source.tar";
constexpr const char* bundle = "bundle";
constexpr const char* paused = "paused";
constexpr const char* old_cache = "old-cache";
constexpr const char* new_cache = "new-cache";
constexpr const char* connections = "connections";
constexpr const char* denials = "denials";
// It is on disk before the guest, once its set-up is over, can have a connection to anything but the model hosts.
constexpr const char* reached_outside = "reached-outside";
}  // namespace keeper_file

enum class Purpose : std::uint8_t { sandbox, make_template, probe, spare };
inline std::span<const std::string_view> names_of(Purpose /*tag*/) {
  static constexpr auto names = std::to_array<std::string_view>({"sandbox", "make_template", "probe", "spare"});
  return names;
}

struct HostUser {
  std::uint32_t uid = 0;
  std::uint32_t gid = 0;
  std::vector<std::uint32_t> groups;

  void fields(auto& field) {
    field("uid", uid);
    field("gid", gid);
    field("groups", groups);
  }
};

struct Orders {
  int version = keeper_protocol_version;
  Purpose purpose = Purpose::sandbox;
  std::string id;
  std::string directory;
  std::optional<HostUser> user;       // Whom to become.
  std::optional<std::string> cgroup;  // Beneath which to make its own.
  BootPlan boot;
  Config config;
  std::string ca_certificates;
  SandboxSpec spec;
  StringMap secret_values;
  Progression progress;  // The time limit and the steps, as the record has them.
  std::optional<Heritage> heritage;
  std::optional<std::string> notice;                // For the log.
  SavedMemory memory_to_save = SavedMemory::whole;  // When the keeper saves the VM of its own accord.

  void fields(auto& field) {
    field("version", version);
    field("purpose", purpose);
    field("id", id);
    field("directory", directory);
    field("user", user);
    field("cgroup", cgroup);
    field("boot", boot);
    field("config", config);
    field("ca_certificates", ca_certificates);
    field("spec", spec);
    field("secret_values", secret_values);
    field("progress", progress);
    field("heritage", heritage);
    field("notice", notice);
    field("memory_to_save", memory_to_save);
  }
};

// The content of keeper_file::status, and of `status` frames.
struct KeeperStatus {
  int version = keeper_protocol_version;
  Progression progress;

  void fields(auto& field) {
    field("version", version);
    progress.fields(field);
  }
};

enum class Operation : std::uint8_t {
  // Until the keeper exits: `status` frames, and a `heartbeat` with the Activity whenever that or the log has changed.
  watch,
  // Starts `command`, unless one has that name already. `open` says that it is accepted; then as `attach`. A job gets
  // only the `result`, once it runs. A tool has no name: it takes `data` and `end`, and dies with the connection.
  // So does a tunnel, which has a name and takes `input` by it.
  // With `confirm_start`, a `started` frame with the CommandRecord comes before any output.
  start,
  // `open`, the output from `offset` as `data` and `error_data`, and a `result` with the CommandRecord.
  attach,
  // Takes `data` for standard input, of which the first byte is at `offset`, perhaps `end`, and then `close`.
  input,
  // These, like `input`, answer with the CommandRecord in a `result`.
  control,
  receipt,
  // These answer with the KeeperStatus in a `result`.
  stop,
  // No further step starts, and the sandbox ends for `reason` when the one in progress does or the wind-down is over.
  wind_down,
  extend,
  add_secrets,
  set_network,
  // Answers with a list of RunningCommand in a `result`.
  list_commands,
  // Answers with the KeeperStatus in a `result` once the VM is saved.
  save,
};
inline std::span<const std::string_view> names_of(Operation /*tag*/) {
  static constexpr auto names =
      std::to_array<std::string_view>({"watch", "start", "attach", "input", "control", "receipt", "stop", "wind_down",
                                       "extend", "add_secrets", "set_network", "list_commands", "save"});
  return names;
}

struct RunningCommand {
  CommandRecord record;
  std::optional<std::string> memo;

  void fields(auto& field) {
    record.fields(field);
    field("memo", memo);
  }
};

struct KeeperRequest {
  Operation operation = Operation::watch;
  std::string name;
  std::optional<CommandSpec> command;
  std::optional<std::string> request_id;  // The same one makes a second `start` a retry of the first.
  bool job = false;
  bool wait = false;
  std::optional<std::uint64_t> offset;
  std::optional<Control> control;
  std::optional<SandboxEnd> reason;
  std::optional<std::string> message;
  std::optional<Duration> extension;
  std::optional<Duration> longest_run;
  std::optional<std::vector<Variable>> secrets;
  std::optional<NetworkPolicy> network;
  std::optional<Duration> time_left;  // For `extend`, in place of `extension`. It may shorten the limit.
  std::optional<std::string> memo;    // Held in memory while the command runs, for `list_commands`.
  std::optional<SaveOrder> save;
  int version = keeper_protocol_version;

  void fields(auto& field) {
    field.required("operation", operation);
    field("name", name);
    field("command", command);
    field("request_id", request_id);
    field("job", job);
    field("wait", wait);
    field("offset", offset);
    field("control", control);
    field("reason", reason);
    field("message", message);
    field("extension", extension);
    field("longest_run", longest_run);
    field("secrets", secrets);
    field("network", network);
    field("time_left", time_left);
    field("memo", memo);
    field("save", save);
    field("version", version);
  }
};

}  // namespace sandglass
