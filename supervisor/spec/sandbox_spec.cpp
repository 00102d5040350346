#include "supervisor/spec/sandbox_spec.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "common/base/text.hpp"
#include "common/mask/masker.hpp"
#include "supervisor/spec/containers.hpp"
#include "supervisor/spec/repository.hpp"

namespace sandglass {
namespace {

constexpr std::size_t max_steps = 1000;
constexpr std::size_t max_patterns = 1000;
constexpr std::size_t max_branches = 100;
constexpr std::size_t max_labels = 100;
constexpr auto shortest_timeout = 100ms;
// Linux takes no longer argument or variable.
constexpr std::size_t max_argument_size = (128UL << 10U) - 1;

[[noreturn]] void refuse(const std::string& pointer, const std::string& problem) {
  throw Error(Code::invalid_argument, problem, pointer);
}

bool made_of_words_and(std::string_view text, std::string_view others) {
  return !text.empty() && std::ranges::all_of(text, [&](unsigned char letter) {
    return (letter < 0x80 && std::isalnum(letter) != 0) || others.find(static_cast<char>(letter)) != others.npos;
  });
}

void check_count(std::size_t count, std::size_t limit, const std::string& pointer) {
  if (count > limit)
    refuse(pointer, fmt::format("\"{}\" has {} entries; the limit is {}", pointer.substr(1), count, limit));
}

void check_name(const std::string& text, const std::string& pointer) {
  if (trim(text).empty()) refuse(pointer, "a name cannot be empty");
  const auto characters = std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xc0U) != 0x80; });
  if (static_cast<std::size_t>(characters) > max_name_length || text.size() > 4 * max_name_length) {
    refuse(pointer, fmt::format("this name has {} characters; the limit is {}", characters, max_name_length));
  }
}

void check_argument(const std::string& text, std::string_view what, const std::string& pointer, std::size_t extra = 0) {
  if (text.find('\0') != std::string::npos) refuse(pointer, fmt::format("{} has a NUL byte", what));
  if (text.size() + extra > max_argument_size) {
    refuse(pointer, fmt::format("{} is longer than the 128 KB that Linux allows; put it in a file", what));
  }
}

void check_variable(const std::string& name, const std::string& value, const std::string& pointer) {
  // The name is not shown whole, since "NAME=value" is the likely slip.
  if (!made_of_words_and(name, "_.-")) {
    refuse(pointer, fmt::format("{} is not the name of a variable; use letters, digits and \"_\"",
                                in_quotes(name.substr(0, std::min(name.find('='), name.size()) + 1))));
  }
  check_argument(value, "the value of " + name, pointer, name.size() + 1);
}

void check_environment(const StringMap& env, const std::string& pointer) {
  for (const auto& [name, value] : env) check_variable(name, value, pointer_to(pointer, name));
}

void check_timeout(std::optional<Duration> timeout, const std::string& pointer) {
  if (timeout && *timeout < shortest_timeout)
    refuse(pointer, "a timeout must be at least " + to_text(shortest_timeout));
}

void check_program(const CommandSpec& command, const std::string& pointer, const char* script_key) {
  if (command.script.has_value() == !command.argv.empty()) {
    refuse(pointer, fmt::format(R"(give either "{}", a script, or "argv", a program and its arguments)", script_key));
  }
  if (command.script) check_argument(*command.script, "the script", pointer);
  for (const auto& argument : command.argv) check_argument(argument, "an argument", pointer);
  check_name(command.user, pointer + "/user");
  check_environment(command.env, pointer + "/env");
  check_timeout(command.timeout, pointer + "/timeout");
}

void check_steps(const std::vector<Step>& steps, const std::string& list, std::set<std::string>& names) {
  check_count(steps.size(), max_steps, list);
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const auto& step = steps[i];
    const auto pointer = fmt::format("{}/{}", list, i);
    check_program(command_for(step), pointer, "run");
    if (step.network) check_network(*step.network, pointer + "/network");
    if (!step.name) continue;
    check_name(*step.name, pointer + "/name");
    if (!names.insert(*step.name).second) refuse(pointer + "/name", "two steps are named " + in_quotes(*step.name));
  }
}

void check_pattern(const std::string& pattern, const std::string& pointer) {
  const auto relative = relative_pattern(pattern);
  if (relative.empty() || relative.starts_with('/') || relative.starts_with("~/") ||
      std::ranges::count(split(relative, '/'), "..") > 0) {
    refuse(pointer, fmt::format("the bundle pattern {} is not within {}; have a step copy the files there",
                                in_quotes(pattern), workspace_path));
  }
  check_name(relative, pointer);
}

void check_branches(const SandboxSpec& spec) {
  if (spec.branches.empty()) return;
  if (!spec.steps.empty())
    refuse("/branches", R"(branches start after the set-up; move the "steps" into "setup" or a branch)");
  check_count(spec.branches.size(), max_branches, "/branches");
  std::set<std::string> names;
  for (std::size_t i = 0; i < spec.branches.size(); ++i) {
    const auto& [name, steps] = spec.branches[i];
    const auto pointer = fmt::format("/branches/{}", i);
    check_identifier(name, pointer + "/name");
    if (!names.insert(name).second) refuse(pointer + "/name", "two branches are named " + in_quotes(name));
    if (steps.empty()) refuse(pointer + "/steps", "a branch needs a step");
    std::set<std::string> step_names;
    check_steps(steps, pointer + "/steps", step_names);
  }
}

void check_source(const SandboxSpec& spec) {
  const auto& source = spec.source;
  if (source.commit && !source.repo) refuse("/source/commit", R"(a commit needs a "repo")");
  if (!source.repo) return;
  if (source.dir || source.upload) refuse("/source", "the source is a folder or a repository, not both");
  if (spec.keeping.from) refuse("/source/repo", "a snapshot has its workspace already, so nothing can be cloned there");
  parse_repository(source);
}

void check_keeping(const SandboxSpec& spec) {
  const auto& keeping = spec.keeping;
  if (keeping.from) check_name(*keeping.from, "/from");
  if (spec.is_run() && (keeping.idle_pause || keeping.pause_at_limit))
    refuse("/idle_pause", "a run is never paused; create a sandbox instead");
  if (!spec.is_run() && keeping.snapshot) refuse("/snapshot", "only a run has a last step to take a snapshot after");
}

}  // namespace

void SizeRequest::read(const Reader& reader) { reader.is_object() ? reader.get_fields(*this) : reader.get(name); }

void SecretRequest::read(const Reader& reader) { reader.is_object() ? reader.get_fields(*this) : reader.get(name); }

void Source::read(const Reader& reader) { reader.is_object() ? reader.get_fields(*this) : reader.get(dir); }

void Step::read(const Reader& reader) {
  if (reader.is_list()) reader.refuse(R"(YAML reads a line that starts with "[" as a list; put the command in quotes)");
  if (reader.has_key_with(' ')) reader.refuse(R"(YAML reads a line with ": " as a key; put the command in quotes)");
  reader.is_object() ? reader.get_fields(*this) : reader.get(run);
}

void check_spec(const SandboxSpec& spec) {
  check_name(spec.project, "/project");
  check_name(spec.image, "/image");
  check_timeout(spec.timeout, "/timeout");
  check_environment(spec.env, "/env");
  check_environment(spec.runner_env, "/runner_env");
  check_environment(spec.agent_env, "/agent_env");
  for (std::size_t i = 0; i < spec.secrets.size(); ++i)
    check_variable(spec.secrets[i].name, "", fmt::format("/secrets/{}", i));
  check_network(spec.network, "/network");
  check_containers(spec);
  std::set<std::string> names;
  check_steps(spec.setup, "/setup", names);
  check_steps(spec.steps, "/steps", names);
  check_branches(spec);
  check_source(spec);
  check_keeping(spec);
  check_count(spec.bundle.size(), max_patterns, "/bundle");
  for (std::size_t i = 0; i < spec.bundle.size(); ++i) check_pattern(spec.bundle[i], fmt::format("/bundle/{}", i));
  check_count(spec.labels.size(), max_labels, "/labels");
  for (const auto& [key, value] : spec.labels) {
    check_name(key, pointer_to("/labels", key));
    if (!value.empty()) check_name(value, pointer_to("/labels", key));
  }
}

void check_secrets(const std::vector<SecretRequest>& secrets, const StringMap& values) {
  for (std::size_t i = 0; i < secrets.size(); ++i) {
    const auto& name = secrets[i].name;
    if (values.contains(name)) continue;
    throw Error(Code::secret_not_granted,
                fmt::format("the secret {0} is requested but not granted; grant it with --secret {0}", printable(name)),
                fmt::format("/secrets/{}", i));
  }
  for (const auto& [name, value] : values) {
    check_variable(name, value, "");
    check_secret(name, value);
  }
}

void check_command(const CommandSpec& command) {
  check_program(command, "", "script");
  if (command.cwd) check_argument(*command.cwd, "the directory", "/cwd");
}

void check_identifier(const std::string& text, const std::string& pointer) {
  check_name(text, pointer);
  if (!made_of_words_and(text, "_.-") || text.starts_with('.')) {
    refuse(pointer, R"(a name or request id is made of letters, digits, "_", "-" and ".", and starts with no ".")");
  }
}

std::vector<Step> all_steps(const SandboxSpec& spec) {
  std::set<std::string> taken;
  for (const auto* list : {&spec.setup, &spec.steps}) {
    for (const auto& step : *list) taken.insert(step.name.value_or(""));
  }
  std::vector<Step> steps;
  const auto add = [&](const std::vector<Step>& list, const char* kind, const char* user) {
    for (std::size_t i = 0; i < list.size(); ++i) {
      auto& step = steps.emplace_back(list[i]);
      if (!step.user) step.user = user;
      if (step.name) continue;
      step.name = fmt::format("{}-{}", kind, i + 1);
      while (taken.contains(*step.name)) *step.name += '_';
    }
  };
  add(spec.setup, "setup", runner_user);
  add(spec.steps, "step", agent_user);
  return steps;
}

CommandSpec command_for(const Step& step) {
  return {.argv = step.argv,
          .script = step.run,
          .user = step.user.value_or(agent_user),
          .env = step.env,
          .timeout = step.timeout,
          .only_logged = true};
}

bool is_root(const std::string& user) { return user == "root" || parse_integer<std::uint32_t>(user) == 0; }

bool is_privileged(const std::string& user) { return is_root(user) || user == runner_user || user == "1001"; }

std::map<std::string, const std::vector<Step>*> step_lists(const SandboxSpec& spec) {
  std::map<std::string, const std::vector<Step>*> lists{{"/setup", &spec.setup}, {"/steps", &spec.steps}};
  for (std::size_t i = 0; i < spec.branches.size(); ++i)
    lists.emplace(fmt::format("/branches/{}/steps", i), &spec.branches[i].steps);
  return lists;
}

std::string relative_pattern(const std::string& pattern) {
  for (const std::string_view root : {workspace_path, "$WORKSPACE", "${WORKSPACE}"}) {
    if ((pattern + "/").starts_with(std::string(root) + "/")) return "." + pattern.substr(root.size());
  }
  return pattern;
}

std::vector<const StringMap*> environments_of(const SandboxSpec& spec) {
  std::vector all{&spec.env, &spec.runner_env, &spec.agent_env};
  for (const auto& [pointer, steps] : step_lists(spec)) {
    for (const auto& step : *steps) all.push_back(&step.env);
  }
  return all;
}

std::vector<std::string> secret_like_values(const StringMap& env) {
  std::vector<std::string> values;
  for (const auto& [name, value] : env) {
    const auto lowered = "_" + lower_case(name);
    const auto ends_name = [&](const char* ending) { return lowered.ends_with(ending); };
    if (!std::ranges::any_of(std::array{"_key", "_token", "_secret", "_password"}, ends_name)) continue;
    try {
      check_secret(name, value);
      values.push_back(value);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): nobody declared it, so one that cannot be hidden is not.
    }
  }
  return values;
}

std::vector<std::string> values_to_hide(const SandboxSpec& spec, const StringMap& secret_values) {
  std::vector<std::string> values;
  for (const auto& [name, value] : secret_values) values.push_back(value);
  for (const auto* env : environments_of(spec)) std::ranges::move(secret_like_values(*env), std::back_inserter(values));
  return values;
}

std::string command_line(const std::optional<std::string>& script, const std::vector<std::string>& argv) {
  if (script) return std::string(trim(*script));
  std::string line;
  for (const auto& argument : argv) {
    const char* quote = made_of_words_and(argument, "_.-/=:,+@%") ? "" : "'";
    line.append(line.empty() ? "" : " ").append(quote).append(argument).append(quote);
  }
  return line;
}

}  // namespace sandglass
