#include "supervisor/cli/order.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "common/archive/tar_writer.hpp"
#include "common/base/files.hpp"
#include "common/base/text.hpp"
#include "supervisor/cli/print.hpp"
#include "supervisor/cli/values.hpp"
#include "supervisor/client/ignore.hpp"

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
  arguments.optional("--image", image_, "The image's name or digest [base]");
  arguments.optional("--class", class_, "The size: small, standard, large, xlarge or 2xlarge");
  arguments.optional("--timeout", timeout_, "The time limit, such as 90s or 1h30m");
  arguments.repeated("-e,--env", env_, "A variable, as KEY=VALUE");
  arguments.repeated("--secret", secrets_, "Grant this variable of your environment as a secret");
  arguments.optional("--copy", copy_, "Copy this folder to /workspace");
  arguments.repeated("--bundle", bundle_, "Bring back what matches this pattern");
  network_.declare(arguments);
  arguments.repeated("--label", labels_, "A label, as KEY=VALUE");
  arguments.optional("--project", project_, "The project that it belongs to");
}

void Order::compose(const std::optional<std::string>& file) {
  request_.secret_values = granted_secrets(secrets_);
  if (file) read_file(*file);
  apply_options();
  request_.request_id = random_id(26);
}

void Order::read_file(const std::string& path) {
  if (!file_exists(path)) {
    throw Error(Code::not_found, "there is no run file " + in_quotes(path) + "; to run a command, put -- before it");
  }
  auto& spec = request_.spec = file_.emplace(YamlFile::load(path)).as<SandboxSpec>();
  try {
    check_spec(spec);
    check_secrets(spec.secrets, request_.secret_values);
    if (spec.source.upload)
      throw Error(Code::invalid_argument, R"(a run file names its source with "dir")", "/source/upload");
    if (spec.source.dir && !copy_) source_ = open_source_beneath(path, *spec.source.dir);
  } catch (const Error& error) {
    throw explained(error);
  }
}

void Order::apply_options() {
  auto& spec = request_.spec;
  spec.project = project_.value_or(spec.project);
  spec.image = image_.value_or(spec.image);
  if (class_) spec.size = {class_};
  if (timeout_) spec.timeout = duration_option("--timeout", *timeout_);
  if (copy_) source_ = open_file(*copy_, O_RDONLY | O_DIRECTORY);
  spec.source = {.upload = static_cast<bool>(source_)};
  spec.network = network_.policy().value_or(spec.network);
  add_variables(spec.env, env_);
  add_pairs(spec.labels, "--label", labels_);
  spec.bundle.insert(spec.bundle.end(), bundle_.begin(), bundle_.end());
  for (const auto& name : secrets_) {
    if (std::ranges::count(spec.secrets, name, &SecretRequest::name) == 0) spec.secrets.push_back({name});
  }
}

// The file is not to blame for what an option replaced.
Error Order::explained(const Error& error) const {
  const auto& field = error.subject();
  const bool from_option =
      (field == "/image" && image_) || (field == "/class" && class_) || (field == "/timeout" && timeout_);
  return file_ && !from_option && field.starts_with('/') ? file_->located(error) : error;
}

SandboxRecord Order::place(Api& api) {
  auto request = post("/v1/sandboxes", request_);
  request.query["wait"] = "queued";
  try {
    return api.ask<SandboxRecord>(request);
  } catch (const Error& error) {
    if (error.code() != Code::image_not_built) throw explained(error);
  }
  say(fmt::format("building the image {}, which is needed only once", request_.spec.image));
  build_image(api, request_.spec.image);
  return api.ask<SandboxRecord>(request);
}

void Order::upload_source(Api& api, const std::string& id, const std::function<void()>& go_on) const {
  if (!source_) return;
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
  api.call({.method = "PUT", .path = sandbox_path(id, "/source"), .produce_body = [&](const ByteSink& sink) {
              pack_tree(
                  source_.get(),
                  [&](std::string_view piece) {
                    go_on();
                    sink(piece);
                  },
                  include);
            }});
  say(tally.text());
}

Image build_image(Api& api, const std::string& recipe) {
  BuildEvent last;
  api.call_for_lines(post("/v1/images", BuildRequest{recipe}), [&](std::string_view line) {
    last = decode<BuildEvent>(line, Encoding::json);
    if (last.progress) say(*last.progress);
  });
  if (last.image) return *last.image;
  // The failing tool's last lines follow the cause.
  const auto error = last.error.value().to_error();
  const auto lines = split(error.what(), '\n');
  for (const auto line : std::span(lines).subspan(1)) say(line);
  throw Error(error.code(), std::string(lines.at(0)));
}

}  // namespace sandglass
