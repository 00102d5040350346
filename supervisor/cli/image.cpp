#include "supervisor/cli/image.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "common/base/files.hpp"
#include "common/base/text.hpp"
#include "supervisor/cli/print.hpp"
#include "supervisor/host/architecture.hpp"
#include "supervisor/host/paths.hpp"
#include "supervisor/image/container_source.hpp"
#include "supervisor/image/garbage.hpp"
#include "supervisor/image/root.hpp"
#include "supervisor/spec/image_requests.hpp"

namespace sandglass {
namespace {

// Shows the progress, and gives the last event.
ImageEvent follow(Api& api, const Request& request) {
  ImageEvent last;
  api.call_for_lines(request, [&](std::string_view line) {
    last = decode<ImageEvent>(line, Encoding::json);
    if (last.progress) say(*last.progress);
  });
  if (!last.error) return last;
  // The failing tool's last lines follow the cause.
  const auto error = last.error->to_error();
  const auto lines = split(error.what(), '\n');
  for (const auto line : std::span(lines).subspan(1)) say(line);
  throw Error(error.code(), std::string(lines.at(0)));
}

Image pull(Api& api, const std::string& digest) {
  ImageEvent last;
  Api::persist([&] { last = follow(api, post("/v1/images/pull", ImageChoice{digest})); });
  return last.image.value();
}

std::string absolute(const std::string& path) {
  const auto full = std::filesystem::absolute(path).lexically_normal();
  return full.has_filename() ? full : full.parent_path();
}

void declare_architecture(Arguments& arguments, std::optional<std::string>& architecture) {
  arguments.optional("--arch", architecture, "amd64 or arm64 [this host's]");
}

void declare_candidate(Arguments& arguments, BuildOptions& options) {
  arguments.flag("--candidate", options.candidate, "Leave the name where it is, until the image is promoted");
}

void declare_recipe(Arguments& arguments, std::string& recipe) {
  arguments.required("RECIPE", recipe, "The name of a recipe, such as base, or the path of a .yaml file");
}

std::string recipe_reference(const std::string& recipe) {
  return recipe.ends_with(".yaml") ? absolute(recipe) : recipe;
}

bool parse_with_json_flag(Arguments& arguments) {
  bool json = false;
  arguments.json_flag(json);
  arguments.parse();
  return json;
}

int print_image(const Image& image, bool json) {
  json ? print_json(image) : print(image.digest + "\n");
  return 0;
}

int build_at(const char* route, Arguments& arguments, BuildRequest& request) {
  declare_recipe(arguments, request.recipe);
  declare_architecture(arguments, request.options.architecture);
  arguments.optional("--release", request.options.release, "Debian's or Ubuntu's code name [the recipe's]");
  const bool json = parse_with_json_flag(arguments);
  request.recipe = recipe_reference(request.recipe);
  Api api;
  return print_image(follow(api, post(route, request)).image.value(), json);
}

struct Chosen {
  explicit Chosen(Arguments& arguments, const char* help = "A digest, or a name for its current image") {
    arguments.required("IMAGE", choice.image, help);
    declare_architecture(arguments, choice.architecture);
    json = parse_with_json_flag(arguments);
  }

  // Sent once: a second rollback would go further back.
  int move_name(const char* route) const {
    const auto image = decode<Image>(Api().call(post(route, choice)), Encoding::json);
    say(fmt::format("{} now points at the {} image of {}", image.name, image.architecture, image.version));
    return print_image(image, json);
  }

  ImageChoice choice;
  bool json = false;
};

ImageManifest manifest_of(Api& api, const ImageChoice& choice) {
  return api.ask<ImageManifest>({"GET",
                                 "/v1/images/manifest",
                                 {{"image", choice.image}, {"architecture", choice.architecture.value_or("auto")}}});
}

struct Change {
  std::optional<std::string> from;
  std::optional<std::string> to;

  void fields(auto& field) {
    field("from", from);
    field("to", to);
  }
};

}  // namespace

void make_missing_image(Api& api, const std::string& reference, const std::string& architecture) {
  if (is_digest(reference)) {
    say(fmt::format("pulling the image {} from the object store", reference));
    pull(api, reference);
    return;
  }
  const bool imported = reference.starts_with(registry_scheme);
  say(fmt::format("{} the image {}, which is needed only once", imported ? "importing" : "building", reference));
  follow(api, imported ? post("/v1/images/import", ImportRequest{reference, {}, {architecture}})
                       : post("/v1/images", BuildRequest{reference, {architecture}}));
}

int check_on_other_architecture(Api& api, const SandboxRecord& failed,
                                const std::function<int(const std::string&)>& check_on) {
  const std::string other = other_architecture(failed.architecture);
  const auto reason = fmt::format("the set-up needs something that is not for {}", failed.architecture);
  const auto fits = [&](const ImageStatus& each) {
    return each.standing == Standing::current && each.image.name == failed.image && each.image.architecture == other;
  };
  if (std::ranges::none_of(api.ask<std::vector<ImageStatus>>({"GET", "/v1/images"}), fits)) {
    say(fmt::format("{}, and the image {} is not built for {}", reason, failed.image, other));
    return failed.progress.exit_code.value();
  }
  say(fmt::format("{}; checking again on {}", reason, other));
  if (const int code = check_on(other); code != 0) {
    say(fmt::format("the check failed on both {} ({}) and {}", failed.architecture, failed.id, other), Tone::bad);
    return code;
  }
  api.call(post("/v1/architecture",
                ProjectArchitecture{.project = failed.project,
                                    .architecture = other,
                                    .reason = fmt::format("{}, as the check {} showed", reason, failed.id)}));
  say(fmt::format(
      "the project {} now runs on {}, where its check passed; to undo that, run `sandglass arch auto --project {}`",
      failed.project, other, command_line({}, {failed.project})));
  return 0;
}

namespace cli {

int image_build(Arguments& arguments) {
  BuildRequest request;
  arguments.flag("--fresh", request.options.fresh, "Fetch today's packages, though the recipe is unchanged");
  declare_candidate(arguments, request.options);
  return build_at("/v1/images", arguments, request);
}

int image_update(Arguments& arguments) {
  BuildRequest request;
  return build_at("/v1/images/update", arguments, request);
}

int image_import(Arguments& arguments) {
  ImportRequest request;
  arguments.required("SOURCE", request.source, "docker://REF, an OCI layout, a `docker save` archive or Packer's disk");
  arguments.optional("--name", request.name, "The image's name [the file's]");
  declare_architecture(arguments, request.options.architecture);
  declare_candidate(arguments, request.options);
  const bool json = parse_with_json_flag(arguments);
  if (request.source.find("://") == std::string::npos) request.source = absolute(request.source);
  Api api;
  return print_image(follow(api, post("/v1/images/import", request)).image.value(), json);
}

int image_stage(Arguments& arguments) {
  std::string recipe;
  std::string folder;
  declare_recipe(arguments, recipe);
  arguments.required("FOLDER", folder, "A folder that does not exist yet");
  arguments.parse();
  if (file_exists(folder)) throw Error(Code::conflict, in_quotes(folder) + " exists already");
  const auto recipes = recipes_directory();
  RootInputs::of(load_recipe(recipe_reference(recipe), recipes), recipes, {}).stage(folder);
  return 0;
}

int image_test(Arguments& arguments) {
  const Chosen chosen(arguments);
  Api api;
  const auto report = follow(api, post("/v1/images/test", chosen.choice)).report.value();
  say(fmt::format("{} {}", report.digest, report.passed ? "passed" : "failed"), report.passed ? Tone::good : Tone::bad);
  if (chosen.json) print_json(report);
  return report.passed ? 0 : 1;
}

int image_push(Arguments& arguments) {
  const Chosen chosen(arguments);
  Api api;
  return print_image(follow(api, post("/v1/images/push", chosen.choice)).image.value(), chosen.json);
}

int image_pull(Arguments& arguments) {
  std::string digest;
  arguments.required("DIGEST", digest, "As `image push` printed it");
  const bool json = parse_with_json_flag(arguments);
  Api api;
  return print_image(pull(api, digest), json);
}

int image_promote(Arguments& arguments) { return Chosen(arguments).move_name("/v1/images/promote"); }

int image_rollback(Arguments& arguments) { return Chosen(arguments, "A name").move_name("/v1/images/rollback"); }

int image_ls(Arguments& arguments) {
  const bool json = parse_with_json_flag(arguments);
  const auto statuses = Api().ask<std::vector<ImageStatus>>({"GET", "/v1/images"});
  std::vector<std::vector<std::string>> table{{"NAME", "ARCH", "VERSION", "STANDING", "TEST", "SIZE", "DIGEST"}};
  for (const auto& [image, standing, passed] : statuses) {
    const char* verdict = passed == true ? "passed" : "failed";
    table.push_back({image.name, image.architecture, image.version, std::string(name_of(standing)),
                     passed ? verdict : "-", to_text(image.root_size), image.digest});
  }
  json ? print_json(statuses) : print_table(table);
  return 0;
}

int image_show(Arguments& arguments) {
  const Chosen chosen(arguments);
  Api api;
  const auto manifest = manifest_of(api, chosen.choice);
  std::vector<std::vector<std::string>> table{{"PACKAGE", "VERSION"}};
  for (const auto& [name, version] : manifest.packages) table.push_back({name, version});
  chosen.json ? print_json(manifest) : print_table(table);
  return 0;
}

int image_diff(Arguments& arguments) {
  std::string from;
  arguments.required("FROM", from, "The image to compare with");
  const Chosen chosen(arguments);
  Api api;
  std::map<std::string, Change> changes;
  for (const auto& [name, version] : manifest_of(api, {from, chosen.choice.architecture}).packages)
    changes[name].from = version;
  for (const auto& [name, version] : manifest_of(api, chosen.choice).packages) changes[name].to = version;
  std::erase_if(changes, [](const auto& entry) { return entry.second.from == entry.second.to; });
  std::vector<std::vector<std::string>> table{{"PACKAGE", "FROM", "TO"}};
  for (const auto& [name, change] : changes)
    table.push_back({name, change.from.value_or("-"), change.to.value_or("-")});
  chosen.json ? print_json(changes) : print_table(table);
  return 0;
}

int image_gc(Arguments& arguments) {
  const bool json = parse_with_json_flag(arguments);
  const auto garbage = Api().ask<Garbage>(post("/v1/images/gc", StringMap{}));
  say(fmt::format("removed {}, {} and {}", counted(garbage.images.size(), "image"), counted(garbage.roots, "root"),
                  counted(garbage.templates, "template")));
  json ? print_json(garbage) : print(join(garbage.images, "\n") + (garbage.images.empty() ? "" : "\n"));
  return 0;
}

int arch(Arguments& arguments) {
  std::optional<std::string> wanted;
  std::optional<std::string> named;
  arguments.optional("ARCH", wanted, "amd64, arm64 or auto. Left out, the choice is shown");
  arguments.optional("--project", named, "The project [default]");
  const bool json = parse_with_json_flag(arguments);
  const auto project = named.value_or(SandboxSpec{}.project);
  const auto choice = Api().ask<ProjectArchitecture>(
      wanted ? post("/v1/architecture", ProjectArchitecture{.project = project, .architecture = *wanted})
             : Request{"GET", "/v1/architecture", {{"project", project}}});
  if (!choice.reason.empty()) say(choice.reason);
  json ? print_json(choice) : print(choice.architecture + "\n");
  return 0;
}

}  // namespace cli
}  // namespace sandglass
