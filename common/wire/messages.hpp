// What a keeper and an agent say to each other, as MessagePack. They are upgraded apart, so fields are only added.
#pragma once

#include <array>

#include "common/wire/schema.hpp"

namespace sandglass {

constexpr int protocol_version = 1;

constexpr const char* port_name = "sandglass";
constexpr const char* workspace_path = "/workspace";
constexpr const char* sealed_source_path = "/source";
constexpr const char* ca_bundle_path = "/etc/ssl/certs/ca-certificates.crt";
constexpr const char* agent_user = "agent";
constexpr const char* runner_user = "runner";
// 198.18.0.1, in a range that is kept for tests and so is routed nowhere. It is the guest's own address and resolver.
constexpr std::uint32_t guest_address = 0xc6120001;

// The keeper's first frame. It starts an epoch: the agent closes its streams, and takes a new identity
// unless the host name is the one that it has.
struct Hello {
  int version = protocol_version;
  std::string entropy;
  std::int64_t unix_microseconds = 0;
  std::string hostname;
  Duration heartbeat = 2s;
  // For a VM that was saved at work: the streams that go on.
  std::optional<std::vector<std::uint32_t>> streams;

  void fields(auto& field) {
    field.required("version", version);
    field("entropy", entropy);
    field("unix_microseconds", unix_microseconds);
    field("hostname", hostname);
    field("heartbeat", heartbeat);
    field("streams", streams);
  }
};

// `freeze` leaves a disk that could boot, whatever the workload is writing. With `none`, it is whole only together with
// the guest's memory.
enum class DiskCare : std::uint8_t { none, flush, freeze };
inline std::span<const std::string_view> names_of(DiskCare /*tag*/) {
  static constexpr auto names = std::to_array<std::string_view>({"none", "flush", "freeze"});
  return names;
}

// Before a VM is saved or handed over. The agent answers with an empty frame of the same type.
struct Quiescence {
  DiskCare disk = DiskCare::flush;

  void fields(auto& field) { field("disk", disk); }
};

// The agent's answer, in a `hello` frame too.
struct Welcome {
  int version = protocol_version;

  void fields(auto& field) { field.required("version", version); }
};

struct Variable {
  std::string name;
  std::string value;
  std::vector<std::string> users;  // Empty for all.

  void fields(auto& field) {
    field("name", name);
    field("value", value);
    field("users", users);
  }
};

// Each part that is present replaces what the agent had.
struct Configuration {
  std::optional<std::vector<Variable>> variables;
  std::optional<std::vector<std::string>> secrets;
  std::optional<Duration> power_off_after;
  std::optional<std::string> ca_certificates;  // PEM, added to those that the guest trusts.
  std::optional<std::int64_t> unix_microseconds;
  bool distrust_workspace = false;  // `agent` has been at work in it before this boot.

  void fields(auto& field) {
    field("variables", variables);
    field("secrets", secrets);
    field("power_off_after", power_off_after);
    field("ca_certificates", ca_certificates);
    field("unix_microseconds", unix_microseconds);
    field("distrust_workspace", distrust_workspace);
  }
};

// A heartbeat's payload.
struct Usage {
  double cpu_percent = 0;  // Of all cores, since the last heartbeat.
  ByteSize memory_used;
  ByteSize memory_total;
  ByteSize disk_used;
  ByteSize disk_total;

  void fields(auto& field) {
    field("cpu_percent", cpu_percent);
    field("memory_used", memory_used);
    field("memory_total", memory_total);
    field("disk_used", disk_used);
    field("disk_total", disk_total);
  }
};

struct TerminalSize {
  std::uint16_t rows = 24;
  std::uint16_t columns = 80;

  void fields(auto& field) {
    field("rows", rows);
    field("columns", columns);
  }
};

// The program is `argv`, or a `script` for the guest's shell, or one of the agent's own tools (tools.hpp).
struct CommandSpec {
  std::vector<std::string> argv;
  std::optional<std::string> script;
  std::optional<std::string> tool;
  std::string user = agent_user;
  std::optional<std::string> cwd;
  StringMap env;
  std::optional<Duration> timeout;
  std::optional<TerminalSize> terminal;
  bool input = false;  // Without it, standard input is empty.
  bool merge = false;
  bool raw = false;
  bool only_logged = false;    // Nobody takes the output for data, so even binary output is masked.
  bool tunnel = false;         // It carries a connection: an `end` frame marks the end of its standard output.
  bool confirm_start = false;  // Asks for a `started` frame once the program is running.

  void fields(auto& field) {
    field("argv", argv);
    field("script", script);
    field("tool", tool);
    field("user", user);
    field("cwd", cwd);
    field("env", env);
    field("timeout", timeout);
    field("terminal", terminal);
    field("input", input);
    field("merge", merge);
    field("raw", raw);
    field("only_logged", only_logged);
    field("tunnel", tunnel);
    field("confirm_start", confirm_start);
  }
};

// A `started` frame's payload, for a command. An older agent sends none.
struct Started {
  std::optional<std::uint32_t> pid;

  void fields(auto& field) { field("pid", pid); }
};

// A TCP connection that a process in the guest is trying to make.
struct Destination {
  std::uint32_t address = 0;  // IPv4.
  std::uint16_t port = 0;
  std::string user;

  void fields(auto& field) {
    field.required("address", address);
    field.required("port", port);
    field("user", user);
  }
};

// An `open` frame's payload: what the stream is for. The keeper opens commands, and the agent the others.
struct Opening {
  std::optional<CommandSpec> command;
  // Answered by `started`, after which both ends are a Relay, or by `close`.
  std::optional<Destination> connection;
  // A DNS query. Answered by the response as `data`, and `close`.
  std::optional<std::string> lookup;

  void fields(auto& field) {
    field("command", command);
    field("connection", connection);
    field("lookup", lookup);
  }
};

struct Control {
  std::optional<int> signal;  // For the command's process group.
  std::optional<TerminalSize> resize;
  bool cancel = false;

  void fields(auto& field) {
    field("signal", signal);
    field("resize", resize);
    field("cancel", cancel);
  }
};

enum class CommandEnd : std::uint8_t { exited, signalled, timeout, out_of_memory, cancelled, not_started, lost };
inline std::span<const std::string_view> names_of(CommandEnd /*tag*/) {
  static constexpr auto names = std::to_array<std::string_view>(
      {"exited", "signalled", "timeout", "out_of_memory", "cancelled", "not_started", "lost"});
  return names;
}

// Follows the last byte that the command wrote. Output after it comes from what it left running.
struct CommandResult {
  CommandEnd reason = CommandEnd::lost;
  std::optional<std::uint8_t> exit_code;  // For `not_started`, 126 or 127 where a shell would say so.
  std::optional<std::uint8_t> signal;
  std::optional<Failure> error;
  Duration wall_time{};
  Duration cpu_time{};
  ByteSize peak_memory;
  bool out_of_memory = false;  // The kernel killed one of its processes, not necessarily the first.
  bool disk_full = false;
  bool output_open = false;  // Something that it left running can still write to the log.
  std::uint64_t masked = 0;

  bool succeeded() const { return reason == CommandEnd::exited && exit_code == 0; }

  void fields(auto& field) {
    field.required("reason", reason);
    field("exit_code", exit_code);
    field("signal", signal);
    field("error", error);
    field("wall_time", wall_time);
    field("cpu_time", cpu_time);
    field("peak_memory", peak_memory);
    field("out_of_memory", out_of_memory);
    field("disk_full", disk_full);
    field("output_open", output_open);
    field("masked", masked);
  }
};

}  // namespace sandglass
