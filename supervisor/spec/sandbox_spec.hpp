// What a caller asks for. A run file and the body of a create request have this one shape.
#pragma once

#include "common/wire/messages.hpp"
#include "supervisor/spec/network.hpp"

namespace sandglass {

constexpr std::size_t max_name_length = 256;

struct Size {
  std::uint32_t cores = 0;
  ByteSize memory;
  ByteSize disk;

  void fields(auto& field) {
    field("cores", cores);
    field("memory", memory);
    field("disk", disk);
  }
};

// The name of a class, or a custom size in which 0 means the least there is.
struct SizeRequest {
  std::optional<std::string> name;
  Size custom;
  std::uint32_t gpus = 0;

  void read(const Reader& reader);
  void fields(auto& field) {
    field("name", name);
    custom.fields(field);
    field("gpus", gpus);
  }
};

struct SecretRequest {
  std::string name;
  std::vector<std::string> users;  // Empty for all.

  void read(const Reader& reader);
  void fields(auto& field) {
    field.required("name", name);
    field("users", users);
  }
};

// A script in `run`, or a program with its arguments in `argv`.
struct Step {
  std::optional<std::string> name;
  std::optional<std::string> run;
  std::vector<std::string> argv;
  std::optional<std::string> user;
  std::optional<Duration> timeout;
  StringMap env;
  std::optional<NetworkPolicy> network;  // Narrows the sandbox's, for as long as the step runs.
  bool continue_on_error = false;

  void read(const Reader& reader);
  void fields(auto& field) {
    field("name", name);
    field("run", run);
    field("argv", argv);
    field("user", user);
    field("timeout", timeout);
    field("env", env);
    field("network", network);
    field("continue_on_error", continue_on_error);
  }
};

// `dir` is for the CLI, which turns it into `upload`: the sandbox then waits for a tar archive.
struct Source {
  std::optional<std::string> dir;
  bool upload = false;
  std::optional<std::string> repo;  // As people paste it (repository.hpp).
  std::optional<std::string> commit;
  bool shallow = false;

  void read(const Reader& reader);
  void fields(auto& field) {
    field("dir", dir);
    field("upload", upload);
    field("repo", repo);
    field("commit", commit);
    field("shallow", shallow);
  }
};

// Steps for a fork of the state after the set-up.
struct Branch {
  std::string name;
  std::vector<Step> steps;

  void fields(auto& field) {
    field.required("name", name);
    field.required("steps", steps);
  }
};

// What only the caller can ask for. A run file may be a stranger's, and these reach or keep the caller's data.
struct Keeping {
  std::optional<std::string> from;     // A snapshot.
  bool cache = false;                  // The project's dependency cache.
  bool snapshot = false;               // Of the state after the last step.
  std::optional<Duration> idle_pause;  // 0 for the configured time.
  bool pause_at_limit = false;

  void fields(auto& field) {
    field("from", from);
    field("cache", cache);
    field("snapshot", snapshot);
    field("idle_pause", idle_pause);
    field("pause_at_limit", pause_at_limit);
  }
};

struct SandboxSpec {
  std::string project = "default";
  std::string image = "base";
  std::optional<SizeRequest> size;
  std::string arch = "auto";
  std::string location = "auto";
  std::optional<Duration> timeout;
  Source source;
  StringMap env;
  StringMap runner_env;
  StringMap agent_env;
  std::vector<SecretRequest> secrets;
  NetworkPolicy network;
  // Files of the source. A request is taken in with set-up steps in their place (containers.hpp).
  std::optional<std::string> services;
  std::optional<std::string> container;
  std::vector<Step> setup;
  std::vector<Step> steps;
  std::vector<std::string> bundle;
  StringMap labels;
  std::vector<Branch> branches;
  Keeping keeping;

  // A run ends by itself after its steps. Any other sandbox waits for commands.
  bool is_run() const { return !setup.empty() || !steps.empty() || !branches.empty(); }
  bool is_saved_after_steps() const { return keeping.snapshot || !branches.empty(); }

  void fields(auto& field) {
    field("project", project);
    field("image", image);
    field("class", size);
    field("arch", arch);
    field("location", location);
    field("timeout", timeout);
    field("source", source);
    field("env", env);
    field("runner_env", runner_env);
    field("agent_env", agent_env);
    field("secrets", secrets);
    field("network", network);
    field("services", services);
    field("container", container);
    field("setup", setup);
    field("steps", steps);
    field("bundle", bundle);
    field("labels", labels);
    field("branches", branches);
    keeping.fields(field);
  }
};

struct CreateRequest {
  SandboxSpec spec;
  StringMap secret_values;
  std::optional<std::string> request_id;     // Sending it again gives the same sandbox.
  bool attached = false;                     // The sandbox ends if no client holds its log for a lease.
  std::vector<std::string> project_secrets;  // Granted from the operator's secret_command.
  bool queue = true;                         // Without it, a sandbox that would have to wait is refused.
  bool check = false;                        // Only the set-up runs.
  bool confirm = false;                      // A person wants this run although the project has a lost one.
  std::optional<std::string> retry_of;
  bool remaining = false;  // Only the steps that `retry_of` did not start.

  void fields(auto& field) {
    spec.fields(field);
    field("secret_values", secret_values);
    field("request_id", request_id);
    field("attached", attached);
    field("project_secrets", project_secrets);
    field("queue", queue);
    field("check", check);
    field("confirm", confirm);
    field("retry_of", retry_of);
    field("remaining", remaining);
  }
};

// These throw an Error whose subject is the JSON pointer of what is wrong.
void check_spec(const SandboxSpec& spec);
void check_secrets(const std::vector<SecretRequest>& secrets, const StringMap& values);
void check_command(const CommandSpec& command);
// For an id that the caller chooses.
void check_identifier(const std::string& text, const std::string& pointer);

// The set-up and then the steps, each with its user and a name of its own.
std::vector<Step> all_steps(const SandboxSpec& spec);
CommandSpec command_for(const Step& step);
// Whether a name or uid means root.
bool is_root(const std::string& user);
bool is_privileged(const std::string& user);
// The set-up, the steps and those of each branch, by their JSON pointers.
std::map<std::string, const std::vector<Step>*> step_lists(const SandboxSpec& spec);
// A bundle pattern, relative to the workspace.
std::string relative_pattern(const std::string& pattern);

// Those of the sandbox, of its users and of its steps.
std::vector<const StringMap*> environments_of(const SandboxSpec& spec);
// The values of variables named like secrets, which logs hide though nobody declared them.
std::vector<std::string> secret_like_values(const StringMap& env);
// Every value that the sandbox's records and logs must hide.
std::vector<std::string> values_to_hide(const SandboxSpec& spec, const StringMap& secret_values);

// For people to read. Arguments are not escaped, so that a secret in one is still found whole.
std::string command_line(const std::optional<std::string>& script, const std::vector<std::string>& argv);

}  // namespace sandglass
