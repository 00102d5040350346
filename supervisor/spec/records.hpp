// What Sandglass reports about sandboxes and commands. These are stored, and a keeper may be older than its supervisor,
// so fields are only added. Every text in them has been masked.
#pragma once

#include "common/wire/tools.hpp"
#include "supervisor/spec/config.hpp"

namespace sandglass {

enum class SandboxState : std::uint8_t { queued, booting, running, paused, ended };
inline std::span<const std::string_view> names_of(SandboxState /*tag*/) {
  static constexpr auto names = std::to_array<std::string_view>({"queued", "booting", "running", "paused", "ended"});
  return names;
}

enum class SandboxEnd : std::uint8_t {
  succeeded,
  failed,
  released,
  time_limit,
  out_of_budget,
  cancelled,
  boot_failed,
  lease_lost,
  vm_lost,
  host_fault
};
inline std::span<const std::string_view> names_of(SandboxEnd /*tag*/) {
  static constexpr auto names =
      std::to_array<std::string_view>({"succeeded", "failed", "released", "time_limit", "out_of_budget", "cancelled",
                                       "boot_failed", "lease_lost", "vm_lost", "host_fault"});
  return names;
}

enum class Fault : std::uint8_t { none, workload, limit, platform };
inline std::span<const std::string_view> names_of(Fault /*tag*/) {
  static constexpr auto names = std::to_array<std::string_view>({"none", "workload", "limit", "platform"});
  return names;
}

struct Ending {
  SandboxEnd reason = SandboxEnd::host_fault;
  Fault fault = Fault::platform;
  std::string message;
};

enum class CommandState : std::uint8_t { pending, running, ended, skipped };
inline std::span<const std::string_view> names_of(CommandState /*tag*/) {
  static constexpr auto names = std::to_array<std::string_view>({"pending", "running", "ended", "skipped"});
  return names;
}

// A step, a job or any other command. Once it has ended, this is its receipt.
struct CommandRecord {
  std::string name;
  std::string command;
  std::string user;
  bool step = false;
  CommandState state = CommandState::pending;
  std::optional<Timestamp> started_at;
  std::optional<Timestamp> ended_at;
  std::optional<CommandResult> result;
  std::uint64_t output_size = 0;
  std::optional<std::string> denied;  // What the network policy refused while it ran, if it failed.
  std::optional<std::uint32_t> pid;   // In the guest, for a command that confirmed its start.

  void fields(auto& field) {
    field("name", name);
    field("command", command);
    field("user", user);
    field("step", step);
    field("state", state);
    field("started_at", started_at);
    field("ended_at", ended_at);
    field("result", result);
    field("output_size", output_size);
    field("denied", denied);
    field("pid", pid);
  }
};

struct BundleSummary {
  bool partial = false;
  std::uint32_t files = 0;
  ByteSize size;
  std::uint64_t masked = 0;
  std::map<std::string, std::uint32_t> omitted;  // How many for each cause.
  std::vector<std::string> unmatched_patterns;
  std::optional<std::string> error;  // Why the files are those of an earlier hand-in, or none.

  void fall_short(const std::string& why) {
    partial = true;
    error = "the latest files could not be collected: " + why;
  }

  void fields(auto& field) {
    field("partial", partial);
    field("files", files);
    field("size", size);
    field("masked", masked);
    field("omitted", omitted);
    field("unmatched_patterns", unmatched_patterns);
    field("error", error);
  }
};

// What was cloned.
struct Checkout {
  std::string repo;
  std::string commit;
  std::string folder;  // Of the workspace, in which steps start.

  void fields(auto& field) {
    field("repo", repo);
    field("commit", commit);
    field("folder", folder);
  }
};

// The part of a sandbox's record that its keeper writes.
struct Progression {
  SandboxState state = SandboxState::queued;
  std::optional<SandboxEnd> reason;
  std::optional<Fault> fault;
  std::optional<std::string> message;
  std::optional<std::uint8_t> exit_code;  // What `run` exits with.
  Duration time_limit{};
  std::optional<Timestamp> ready_at;
  std::optional<Timestamp> ends_at;
  std::optional<Timestamp> deadline_at;
  std::optional<Timestamp> ended_at;
  std::optional<int> keeper_pid;
  std::optional<int> qemu_pid;
  NetworkPolicy network;
  std::vector<CommandRecord> steps;
  std::optional<BundleSummary> bundle;
  std::optional<Checkout> checkout;
  // From a pause until the next VM is ready. `ready_at` is that VM's.
  std::optional<Timestamp> paused_at;
  Duration time_used{};  // Of the limit, before the last pause.

  // Also settles the steps that had not ended.
  void end(const Ending& ending, Timestamp now);

  void fields(auto& field) {
    field("state", state);
    field("reason", reason);
    field("fault", fault);
    field("message", message);
    field("exit_code", exit_code);
    field("time_limit", time_limit);
    field("ready_at", ready_at);
    field("ends_at", ends_at);
    field("deadline_at", deadline_at);
    field("ended_at", ended_at);
    field("keeper_pid", keeper_pid);
    field("qemu_pid", qemu_pid);
    field("network", network);
    field("steps", steps);
    field("bundle", bundle);
    field("checkout", checkout);
    field("paused_at", paused_at);
    field("time_used", time_used);
  }
};

// What changes too often to store.
struct Activity {
  std::optional<Usage> usage;
  std::optional<std::string> current_command;
  bool cell_is_running = false;

  void fields(auto& field) {
    field("usage", usage);
    field("current_command", current_command);
    field("cell_is_running", cell_is_running);
  }
};

// A larger class than the run would have had.
struct Advice {
  std::string size_class;
  std::string reason;
  bool applied = false;

  void fields(auto& field) {
    field("class", size_class);
    field("reason", reason);
    field("applied", applied);
  }
};

struct Metered {
  Duration time{};
  double cost = 0;

  void fields(auto& field) {
    field("seconds", time);
    field("cost", cost);
  }
};

struct Loss {
  std::vector<std::string> doubts;  // Why it may have changed something outside its VM.
  std::optional<std::string> acknowledged_by;

  void fields(auto& field) {
    field("doubts", doubts);
    field("acknowledged_by", acknowledged_by);
  }
};

// A file in the operator's object store.
struct PushedFile {
  std::string path;
  std::string url;
  ByteSize size;
  std::string sha256;

  void fields(auto& field) {
    field("path", path);
    field("url", url);
    field("size", size);
    field("sha256", sha256);
  }
};

// The guest's ports whose previews need no token.
struct PublicPorts {
  bool all = false;
  std::vector<std::uint16_t> listed;

  void fields(auto& field) {
    field("all", all);
    field("listed", listed);
  }
};

struct SandboxRecord {
  std::string id;
  std::string account = local_account;
  std::string project;
  StringMap labels;
  std::string image;
  std::string image_digest;
  std::string size_class;
  Size size;
  std::string architecture;
  std::optional<Accelerator> accelerator;
  Timestamp created_at;
  bool attached = false;
  std::uint32_t attempts = 0;
  Progression progress;
  Activity activity;
  std::uint32_t setup_steps = 0;  // How many of the steps, from the first, are set-up.
  std::string location;
  std::optional<std::string> waiting;   // Why it is still queued.
  std::optional<Timestamp> started_at;  // When it first left the queue.
  std::optional<std::string> batch;
  std::optional<std::string> retry_of;
  std::optional<double> price;  // An hour.
  bool free = false;            // It fills in for a run that the platform lost.
  std::optional<Metered> metered;
  std::optional<Advice> advice;
  std::vector<std::string> warnings;
  std::optional<Loss> loss;
  std::vector<PushedFile> pushed;
  std::optional<PublicPorts> public_ports;
  bool outputs_expired = false;
  std::optional<std::string> from;      // The snapshot that it started from, or the sandbox that it is a fork of.
  std::optional<std::string> snapshot;  // Of the state after its last step.
  StringMap branches;                   // The id of each one's run. They are a batch with this sandbox's id.
  std::optional<Duration> idle_pause;
  std::uint32_t resumes = 0;

  bool ended() const { return progress.state == SandboxState::ended; }
  bool paused() const { return progress.state == SandboxState::paused; }

  void fields(auto& field) {
    field("id", id);
    field("account", account);
    field("project", project);
    field("labels", labels);
    field("image", image);
    field("image_digest", image_digest);
    field("class", size_class);
    field("size", size);
    field("architecture", architecture);
    field("accelerator", accelerator);
    field("created_at", created_at);
    field("attached", attached);
    field("attempts", attempts);
    progress.fields(field);
    activity.fields(field);
    field("setup_steps", setup_steps);
    field("location", location);
    field("waiting", waiting);
    field("started_at", started_at);
    field("batch", batch);
    field("retry_of", retry_of);
    field("price", price);
    field("free", free);
    field("metered", metered);
    field("advice", advice);
    field("warnings", warnings);
    field("loss", loss);
    field("pushed", pushed);
    field("public_ports", public_ports);
    field("outputs_expired", outputs_expired);
    field("from", from);
    field("snapshot", snapshot);
    field("branches", branches);
    field("idle_pause", idle_pause);
    field("resumes", resumes);
  }
};

// The names of code cells start with this.
constexpr std::string_view cell_prefix = "cell-";

constexpr int exit_time_limit = 124;
constexpr int exit_sandglass_failed = 125;

int exit_code_of(const CommandResult& result);
// Such as "exited with code 2".
std::string describe(const CommandResult& result);
// The same for one that has ended, with what the network denied it.
std::string describe(const CommandRecord& command);
// Marks a command that was running when its sandbox ended.
void settle(CommandRecord& command, const Ending& ending, Timestamp now);
Error sandbox_ended(const Progression& progress);
Error no_such_command(const std::string& name);

}  // namespace sandglass
