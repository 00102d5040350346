#include "supervisor/image/store.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <ctime>

#include "common/base/files.hpp"
#include "common/base/text.hpp"
#include "supervisor/host/architecture.hpp"
#include "supervisor/image/initramfs.hpp"
#include "supervisor/image/layout.hpp"
#include "supervisor/image/root.hpp"
#include "supervisor/image/scratch.hpp"

namespace sandglass {
namespace {

std::string week_of(Timestamp time) {
  const auto seconds = std::chrono::system_clock::to_time_t(time);
  std::tm date{};
  std::array<char, 16> week{};
  return {week.data(), std::strftime(week.data(), week.size(), "%G-W%V", ::gmtime_r(&seconds, &date))};
}

// What makes an image of a root.
struct Assembly {
  const std::string& store;
  const Scratch& scratch;
  const Progress& progress;
  std::string name;
  std::string architecture;
  std::string agent;
  std::vector<ImageCheck> checks;

  // The store must be locked.
  Image finish(const std::string& root, bool candidate) const {
    const auto manifest = describe(read_root_manifest(root));
    const auto& digest = manifest.image.digest;
    if (!file_exists(image_folder(store, digest))) {
      progress("adding the agent");
      assemble(manifest, root, scratch.path("image"));
      scratch.publish("image", image_folder(store, digest));
    }
    if (!candidate) point_name_at(digest);
    return read_image_manifest(store, digest).image;
  }

  ImageManifest describe(RootManifest root) const {
    return {.image = {.name = name,
                      .digest = image_digest(name, root.digest, agent, checks),
                      .architecture = architecture,
                      .version = week_of(root.built_at),
                      .built_at = wall_now(),
                      .root_size = root.size},
            .packages = std::move(root.packages),
            .checks = checks};
  }

  void assemble(const ImageManifest& manifest, const std::string& root, const std::string& output) const {
    share_kernel(root, output);
    link_file(root + "/root", output + "/root");
    write_sealed_file(output + "/initramfs", make_initramfs(agent, read_root_modules(root)));
    write_sealed_file(output + "/manifest.json", encode(manifest, Encoding::pretty_json));
  }

  void point_name_at(const std::string& digest) const {
    auto pointer = ImageName::read(store, name, architecture);
    if (pointer.points_at(digest)) return;
    if (pointer.promoted) {
      progress(fmt::format("{} has been promoted before, so it stays as it is until this image is tested and promoted",
                           name));
      return;
    }
    pointer.digests = {digest};
    pointer.write();
  }
};

}  // namespace

ImageStore::ImageStore(std::string directory, std::string recipes, std::string agent)
    : directory_(std::move(directory)), recipes_(std::move(recipes)), agent_(std::move(agent)) {}

std::optional<Image> ImageStore::find(const std::string& reference) const {
  auto image = find(reference, host_architecture);
  return image ? image : find(reference, other_architecture(host_architecture));
}

std::optional<Image> ImageStore::find(const std::string& reference, const std::string& architecture) const {
  const auto digests =
      is_image_name(reference) ? ImageName::read(directory_, reference, architecture).digests : std::vector{reference};
  if (digests.empty() || !is_digest(digests[0]) || !file_exists(image_folder(directory_, digests[0]))) return {};
  auto image = read_image_manifest(directory_, digests[0]).image;
  return image.architecture == architecture ? std::optional(std::move(image)) : std::nullopt;
}

std::vector<Image> ImageStore::list() const {
  std::vector<Image> images;
  for (const auto& digits : entries_of(directory_ + "/images")) {
    if (auto image = find(std::string(digest_prefix) + digits)) images.push_back(std::move(*image));
  }
  std::ranges::sort(images, std::greater(), &Image::built_at);
  return images;
}

StringMap ImageStore::packages(const Image& image) const {
  return read_image_manifest(directory_, image.digest).packages;
}

std::vector<std::string> ImageStore::recipes() const { return recipe_names(recipes_); }

std::string ImageStore::read_agent(const std::string& architecture) const {
  const bool native = architecture == host_architecture;
  const auto path = native ? agent_ : agent_ + "-" + architecture;
  if (auto agent = read_file_if_present(path)) return std::move(*agent);
  throw Error(Code::unavailable, fmt::format("the agent {} is missing; {} makes it", path,
                                             native ? "scripts/build" : "scripts/build-agent " + architecture));
}

Image ImageStore::build(const std::string& recipe, const Progress& progress, const BuildOptions& options) const {
  const auto inputs = RootInputs::of(load_recipe(recipe, recipes_), recipes_, options);
  const auto& wanted = inputs.recipe;
  auto agent = read_agent(wanted.architecture);
  const Scratch scratch(directory_, wanted.name, progress);
  const auto root = directory_ + "/roots/" + inputs.key();
  Fd lock = lock_store(directory_);
  if (options.fresh || !file_exists(root)) {
    lock.reset();
    build_root(inputs, scratch.path("work"), scratch.path("root"), progress);
    lock = lock_store(directory_);
    if (options.fresh) std::ignore = std::rename(root.c_str(), scratch.path("stale").c_str());
    scratch.publish("root", root);
  }
  return Assembly{directory_, scratch, progress, wanted.name, wanted.architecture, std::move(agent), wanted.checks}
      .finish(root, options.candidate);
}

Image ImageStore::add(const std::string& name, const MakeRoot& make, const Progress& progress,
                      const BuildOptions& options) const {
  check_image_name(name, "choose another");
  const auto architecture = options.architecture.value_or(host_architecture);
  auto agent = read_agent(architecture);
  const Scratch scratch(directory_, name, progress);
  make_directories(scratch.path("work"));
  auto checks = make(scratch.path("work"), scratch.path("root"));
  const Fd lock = lock_store(directory_);
  return Assembly{directory_, scratch, progress, name, architecture, std::move(agent), std::move(checks)}.finish(
      scratch.path("root"), options.candidate);
}

}  // namespace sandglass
