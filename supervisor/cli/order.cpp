#include "supervisor/cli/order.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "common/archive/tar_writer.hpp"
#include "common/base/files.hpp"
#include "common/base/text.hpp"
#include "common/mask/masker.hpp"
#include "common/wire/tools.hpp"
#include "supervisor/cli/image.hpp"
#include "supervisor/cli/print.hpp"
#include "supervisor/cli/values.hpp"
#include "supervisor/client/ignore.hpp"
#include "supervisor/client/remote.hpp"
#include "supervisor/image/layout.hpp"
#include "supervisor/policy/plan.hpp"

namespace sandglass {
namespace {

// The file may be a stranger's, and may take only what lies beneath it.
Fd open_source_beneath(const std::string& file, const std::string& dir) {
  const auto folder = std::filesystem::absolute(file).parent_path();
  Fd source = open_beneath(open_file(folder, O_PATH | O_DIRECTORY).get(), dir, O_RDONLY | O_DIRECTORY);
  if (source) return source;
  const bool leads_out = errno == EXDEV || errno == ELOOP;
  const auto problem = leads_out ? "is outside the run file's folder, or behind a link; to copy it in, use --copy"
                                 : "cannot be opened: " + std::generic_category().message(errno);
  throw Error(Code::invalid_argument, fmt::format("the source {} {}", in_quotes(dir), problem), "/source/dir");
}

Error not_kept(const std::string& what, const char* remedy) {
  return {Code::invalid_argument,
          fmt::format("the run cannot be repeated from its record, which does not keep {}; {}", what, remedy)};
}

bool person_confirms(const Error& refusal) {
  if (refusal.subject() != "/confirm" || ::isatty(STDIN_FILENO) == 0 || ::isatty(STDERR_FILENO) == 0) return false;
  say(refusal.what());
  write_all(STDERR_FILENO, "Start it anyway? [y/N] ");
  std::array<char, 256> line{};
  const auto answer = lower_case(trim({line.data(), read_some(STDIN_FILENO, line)}));
  if (answer == "y" || answer == "yes") return true;
  throw Error(refusal.code(), "not started");
}

// Reads the root of the sandbox's checkout, and removes the sandbox.
ProjectRoot survey(Api& api, const SandboxRecord& sandbox) {
  const auto folder = fmt::format("{}/{}", workspace_path, sandbox.progress.checkout.value().folder);
  const auto request = [&](const char* route, const std::string& name) {
    return Request{"GET", sandbox_path(sandbox.id, route), {{"path", folder + "/" + name}}};
  };
  ProjectRoot root;
  api.call_for_lines(request("/files/list", ""), [&](std::string_view line) {
    const auto file = decode<FileInfo>(line, Encoding::json);
    if (file.type == "file") root.names.insert(file.name.path);
  });
  for (const auto& [name, content] : {std::pair{"package.json", &root.package_json}, {"Makefile", &root.makefile}}) {
    auto reading = request("/files", name);
    reading.query["length"] = "1048576";
    if (root.names.contains(name)) *content = api.call(reading);
  }
  api.call({"DELETE", sandbox_path(sandbox.id)});
  return root;
}

struct Tally {
  std::uint64_t files = 0;
  ByteSize size;
  std::uint64_t left_out = 0;
  std::vector<std::string> examples;

  std::string text() const {
    auto line = fmt::format("copied in {} ({})", counted(files, "file"), to_text(size));
    if (left_out == 0) return line;
    return line + fmt::format("; left out {}: {}{}", counted(left_out, "ignored or special path"), join(examples, ", "),
                              left_out > examples.size() ? ", ..." : "");
  }
};

}  // namespace

Order::Order(Arguments& arguments) {
  arguments.optional("--image", image_, "The image's name or digest, or docker://REF [base]");
  arguments.optional("--class", class_, "The size: small, standard, large, xlarge or 2xlarge");
  arguments.optional("--cores", cores_, "The cores of a custom size");
  arguments.optional("--memory", memory_, "The memory of a custom size, such as 16GB");
  arguments.optional("--disk", disk_, "The disk of a custom size");
  arguments.optional("--gpus", gpus_, "The GPUs of a custom size, which are not yet available");
  arguments.optional("--arch", arch_, "The architecture [auto]");
  arguments.optional("--location", location_, "The supervisor's location [auto]");
  arguments.optional("--timeout", timeout_, "The time limit, such as 90s or 1h30m");
  arguments.repeated("-e,--env", env_, "A variable, as KEY=VALUE");
  arguments.repeated("--secret", secrets_, "Grant this variable of your environment as a secret");
  arguments.repeated("--project-secret", request_.project_secrets,
                     "Grant this secret of the project, which the operator keeps");
  arguments.optional("--copy", copy_, "Copy this folder to /workspace");
  arguments.optional("--repo", repo_, "Clone this repository to /workspace; a link to a branch or folder will do");
  arguments.optional("--commit", commit_, "Check out this commit, tag or branch of it");
  arguments.optional("--from", from_, "Start from this snapshot, with its variables and secrets");
  arguments.flag("--cache", cache_, "Use the project's dependency cache, which the set-up fills");
  arguments.repeated("--bundle", bundle_, "Bring back what matches this pattern");
  network_.declare(arguments);
  arguments.repeated("--label", labels_, "A label, as KEY=VALUE");
  arguments.optional("--project", project_, "The project that it belongs to");
  arguments.optional("--request-id", request_id_, "Submitting again with the same id gives the same run");
  arguments.flag("--no-queue", no_queue_, "Fail rather than wait in the queue");
  arguments.flag("--confirm", request_.confirm, "Start although a run of the project was lost");
}

void Order::compose(const std::optional<std::string>& file) {
  request_.secret_values = granted_secrets(secrets_);
  try {
    if (file) read_file(*file);
    apply_options();
  } catch (const Error& error) {
    throw without_secrets(error);
  }
  request_.request_id = request_id_.value_or(random_id(26));
  request_.queue = !no_queue_;
}

void Order::compose_retry(const std::string& id, const StoredRun& kept, const std::optional<std::string>& file,
                          bool has_command) {
  request_.retry_of = id;
  request_.check = kept.check;
  request_.spec = kept.spec;
  project_ = project_.value_or(kept.spec.project);
  if (!from_) from_ = kept.spec.keeping.from;
  cache_ = cache_ || kept.spec.keeping.cache;
  for (const auto& name : kept.project_secrets) {
    if (std::ranges::count(secrets_, name) == 0) request_.project_secrets.push_back(name);
  }
  if (!file && !has_command && kept.masked)
    throw not_kept("a masked part of its steps", "give its file or command again");
  if (!file && kept.spec.source.upload && !copy_) throw not_kept("its source", "give its run file again, or --copy");
  if (!file) restore_variables();
  compose(file);
}

// The options then add to `env` whatever is left of them.
void Order::restore_variables() {
  StringMap given;
  add_variables(given, env_);
  std::set<std::string> restored;
  for (const auto* env : environments_of(request_.spec)) {
    for (auto& [name, value] : const_cast<StringMap&>(*env)) {
      if (!given.contains(name)) throw not_kept("the value of " + printable(name), "give its run file again, or --env");
      value = given.at(name);
      restored.insert(name);
    }
  }
  std::erase_if(env_, [&](const std::string& entry) { return restored.contains(entry.substr(0, entry.find('='))); });
}

void Order::read_file(const std::string& path) {
  if (!file_exists(path)) {
    throw Error(Code::not_found, "there is no run file " + in_quotes(path) + "; to run a command, put -- before it");
  }
  auto& spec = request_.spec = file_.emplace(YamlFile::load(path)).as<SandboxSpec>();
  try {
    check_spec(spec);
    auto granted = request_.secret_values;
    for (const auto& name : request_.project_secrets) granted.emplace(name, "not known until it is submitted");
    check_secrets(spec.secrets, granted);
    if (spec.source.upload)
      throw Error(Code::invalid_argument, R"(a run file names its source with "dir")", "/source/upload");
    if (encode(spec.keeping) != encode(Keeping{}))
      throw Error(Code::invalid_argument,
                  "a run file cannot ask for a snapshot, a cache or a pause; use --from, --snapshot or --cache", "/");
    if (spec.source.dir && !copy_ && !repo_) source_ = open_source_beneath(path, *spec.source.dir);
  } catch (const Error& error) {
    throw explained(error);
  }
}

void Order::apply_options() {
  auto& spec = request_.spec;
  spec.project = project_.value_or(spec.project);
  spec.image = image_.value_or(spec.image);
  apply_size();
  spec.arch = arch_.value_or(spec.arch);
  spec.location = location_.value_or(spec.location);
  if (timeout_) spec.timeout = duration_option("--timeout", *timeout_);
  if (copy_) source_ = open_file(*copy_, O_RDONLY | O_DIRECTORY);
  if (copy_ && repo_) throw Error(Code::invalid_argument, "the source is --copy or --repo, not both");
  if (source_) spec.source = {.upload = true};
  if (repo_) spec.source = {.repo = repo_};
  if (commit_) spec.source.commit = commit_;
  if (from_) spec.keeping.from = from_;
  if (cache_) spec.keeping.cache = true;
  spec.network = network_.policy().value_or(spec.network);
  add_variables(spec.env, env_);
  add_pairs(spec.labels, "--label", labels_);
  spec.bundle.insert(spec.bundle.end(), bundle_.begin(), bundle_.end());
  for (const auto* names : {&secrets_, &request_.project_secrets}) {
    for (const auto& name : *names) {
      if (std::ranges::count(spec.secrets, name, &SecretRequest::name) == 0) spec.secrets.push_back({name});
    }
  }
}

// A part of a custom size replaces that part of the file's.
void Order::apply_size() {
  auto& size = request_.spec.size;
  if (!class_ && !cores_ && !memory_ && !disk_ && !gpus_) return;
  if (class_ || !size || size->name) size = {class_};
  if (cores_) size->custom.cores = count_option("--cores", *cores_);
  if (memory_) size->custom.memory = size_option("--memory", *memory_);
  if (disk_) size->custom.disk = size_option("--disk", *disk_);
  if (gpus_) size->gpus = count_option("--gpus", *gpus_);
}

// The file is not to blame for what an option replaced.
Error Order::explained(const Error& error) const {
  const auto& field = error.subject();
  const bool from_option = (field == "/image" && image_) || (field == "/timeout" && timeout_) ||
                           (field == "/arch" && arch_) || (field == "/location" && location_) || field == "/confirm" ||
                           field == "/from" || (field.starts_with("/source/") && (repo_ || commit_)) ||
                           (field == "/class" && (class_ || cores_ || memory_ || disk_ || gpus_));
  return file_ && !from_option && field.starts_with('/') ? file_->located(error) : error;
}

// A refusal quotes what it refuses, and often lands in a CI log.
Error Order::without_secrets(const Error& error) const {
  std::vector<std::string> values;
  for (const auto& [name, value] : request_.secret_values) {
    try {
      check_secret(name, value);
      values.push_back(value);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): its own refusal does not show it.
    }
  }
  return {error.code(), masked(compile_secrets(values), Shapes::keep, error.what()), error.subject(),
          error.error_number()};
}

void Order::work_out_steps(Api& api) {
  auto& spec = request_.spec;
  auto wanted = std::exchange(request_, {{.project = spec.project,
                                          .image = spec.image,
                                          .size = spec.size,
                                          .arch = spec.arch,
                                          .location = spec.location,
                                          .source = spec.source,
                                          .network = spec.network}});
  spec.source.shallow = true;
  request_.request_id = random_id(26);
  request_.queue = wanted.queue;
  request_.attached = true;
  say("looking at the repository, to work out its steps");
  SandboxRecord sandbox;
  submit(api, [&](const CreateRequest& body) { sandbox = api.ask<SandboxRecord>(post("/v1/sandboxes", body)); });
  request_ = std::move(wanted);
  if (sandbox.ended()) throw Error(Code::conflict, sandbox.progress.message.value_or(""));
  const auto plan = plan_for(survey(api, sandbox), api.ask<Limits>({"GET", "/v1/limits"}).time.short_step);
  spec.source.commit = sandbox.progress.checkout.value().commit;
  spec.steps = plan.steps;
  if (!image_ && spec.image == SandboxSpec{}.image) spec.image = plan.image;
  say(fmt::format("the plan for {} at {:.12}, on the image {}:", plan.kind, *spec.source.commit, spec.image));
  for (const auto& step : plan.steps) say(fmt::format("  {}: {}", *step.name, *step.run));
  if (plan.steps.back().name != "test") say("  it has no tests to run");
}

void Order::submit(Api& api, const std::function<void(const CreateRequest&)>& send) {
  for (bool built = false;;) {
    try {
      send(request_);
      return;
    } catch (const Error& error) {
      // A stranger's file may not send this host to a registry of its choosing.
      const bool may_make =
          !is_remote() && (image_ || is_image_name(request_.spec.image) || is_digest(request_.spec.image));
      if (error.code() == Code::image_not_built && may_make && !std::exchange(built, true)) {
        make_missing_image(api, request_.spec.image, request_.check ? "auto" : request_.spec.arch);
      } else if (error.code() == Code::lost_run_unacknowledged && person_confirms(error)) {
        request_.confirm = true;
      } else {
        throw without_secrets(explained(error));
      }
    }
  }
}

// A conflict means that it no longer waits: it has the source from an earlier try, or has ended and will say why.
bool Order::upload_source(Api& api, const std::string& path, const Custody& custody) const {
  if (!source_) return false;
  try {
    Api::persist([&] { send_source(api, path, custody); });
  } catch (const Error& error) {
    if (custody.signal() == 0 && error.code() != Code::conflict) throw;
  }
  return true;
}

void Order::send_source(Api& api, const std::string& path, const Custody& custody) const {
  IgnoreRules rules(source_.get());
  Tally tally;
  const auto include = [&](const TreeEntry& entry) {
    if (rules.ignores(entry.path, entry.is_directory()) ||
        !(entry.is_file() || entry.is_directory() || entry.is_link())) {
      if (++tally.left_out <= 3) tally.examples.push_back(entry.path + (entry.is_directory() ? "/" : ""));
      return false;
    }
    tally.files += entry.is_directory() ? 0 : 1;
    tally.size.bytes += entry.is_file() ? entry.status.st_size : 0;
    return true;
  };
  api.call({.method = "PUT", .path = path + "/source", .produce_body = [&](const ByteSink& sink) {
              pack_tree(
                  source_.get(),
                  [&](std::string_view piece) {
                    if (custody.signal() != 0) throw Error(Code::unavailable, "interrupted");
                    sink(piece);
                  },
                  include);
            }});
  say(tally.text());
}

}  // namespace sandglass
