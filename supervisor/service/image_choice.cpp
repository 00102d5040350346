#include "supervisor/service/image_choice.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/files.hpp"
#include "common/base/text.hpp"
#include "supervisor/host/architecture.hpp"
#include "supervisor/host/sha256.hpp"
#include "supervisor/image/container_source.hpp"
#include "supervisor/image/garbage.hpp"
#include "supervisor/image/layout.hpp"
#include "supervisor/policy/placement.hpp"
#include "supervisor/service/machines.hpp"

namespace sandglass {
namespace {

constexpr std::size_t longest_reason = 1000;

Error missing(Home& home, const Principal& who, const std::string& reference) {
  const char* asker = who.is_operator() ? "" : "ask the operator to ";
  if (reference.starts_with(registry_scheme)) {
    return {Code::image_not_built,
            fmt::format("the image {0} has not been imported; {1}run `sandglass image import {0}`",
                        printable(reference), asker),
            "/image"};
  }
  if (is_digest(reference) && home.settings.current()->object_store) {
    return {Code::image_not_built,
            fmt::format("the image {0} is not on this host; {1}run `sandglass image pull {0}`", reference, asker),
            "/image"};
  }
  auto names = home.images.recipes();
  if (std::ranges::count(names, reference) > 0) {
    return {Code::image_not_built,
            fmt::format("the image {0} has not been built; {1}run `sandglass image build {0}`", reference, asker),
            "/image"};
  }
  for (const auto& image : home.images.list()) {
    if (std::ranges::count(names, image.name) == 0 && home.images.find(image.name)) names.push_back(image.name);
  }
  const std::vector<std::string_view> candidates(names.begin(), names.end());
  return {Code::image_not_found,
          fmt::format("there is no image {}{}", in_quotes(reference), suggestion(reference, candidates)), "/image"};
}

Image choose(Home& home, const Principal& who, const std::string& reference, const ArchitectureWish& wish) {
  std::map<std::string, Image> images;
  std::vector<std::string> architectures;
  for (const char* architecture : {host_architecture, other_architecture(host_architecture)}) {
    if (auto image = home.images.find(image_name_for(reference), architecture)) {
      images.emplace(architectures.emplace_back(architecture), std::move(*image));
    }
  }
  if (images.empty()) throw missing(home, who, reference);
  return images.at(choose_architecture(wish, architectures));
}

std::string choice_file(const Home& home, const Principal& who, const std::string& project) {
  if (who.project && project != who.project) {
    throw Error(Code::forbidden, "this key is only for the project " + in_quotes(*who.project), "/project");
  }
  return fmt::format("{}/architectures/{}", home.path, sha256_of(encode(std::vector{who.account, project})));
}

}  // namespace

Image image_for(Home& home, const Principal& who, const CreateRequest& request) {
  const auto& spec = request.spec;
  const auto projects = project_architecture(home, who, spec.project).architecture;
  auto image = choose(home, who, spec.image, {spec.arch, projects, request.check});
  require_qemu(image.architecture);
  register_home(home.images, home.path);
  return image;
}

Image image_for(Home& home, const Principal& who, const ImageChoice& choice) {
  return choose(home, who, choice.image, {choice.architecture.value_or("auto")});
}

ProjectArchitecture project_architecture(const Home& home, const Principal& who, const std::string& project) {
  const auto saved = read_file_if_present(choice_file(home, who, project));
  return saved && !saved->empty() ? decode<ProjectArchitecture>(*saved, Encoding::json)
                                  : ProjectArchitecture{.project = project};
}

ProjectArchitecture switch_architecture(Home& home, const Principal& who, ProjectArchitecture wanted) {
  check_spec({.project = wanted.project});
  wanted.architecture = architecture_named(wanted.architecture);
  wanted.reason = printable(wanted.reason.substr(0, longest_reason));
  const auto file = choice_file(home, who, wanted.project);
  if (home.store.list({.include_ended = true, .limit = 1, .scope = {who.account, wanted.project}}).empty()) {
    throw Error(Code::not_found, fmt::format("the project {} has had no sandbox", in_quotes(wanted.project)));
  }
  home.store.audit(
      {"project.architecture", who.name(), who.account, wanted.project, wanted.architecture, {wanted.reason}});
  make_directories(home.path + "/architectures");
  replace_file(file, encode(wanted, Encoding::json));
  return wanted;
}

}  // namespace sandglass
