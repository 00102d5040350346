// The store's folders. Whatever is in the first three arrived by one rename, and so is complete.
//
//   names/NAME       the digest that the name points at
//   images/DIGITS/   manifest.json, initramfs, and hard links to a root's `kernel` and `root`
//   roots/KEY/       a built root, by the key of its inputs
//   scratch/NAME/    a build of that name, which is in progress if locks/NAME is held
#include "supervisor/image/store.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "common/base/files.hpp"
#include "common/base/text.hpp"
#include "supervisor/host/sha256.hpp"
#include "supervisor/image/initramfs.hpp"
#include "supervisor/image/root.hpp"
#include "supervisor/image/scratch.hpp"

namespace sandglass {
namespace {

constexpr std::string_view digest_prefix = "sha256:";
// Raised when the manifest or the initramfs changes in a way that an older Sandglass would misread.
constexpr int image_format = 1;

struct Manifest {
  int format = image_format;
  Image image;
  StringMap packages;

  void fields(auto& field) {
    field.required("format", format);
    image.fields(field);
    field("packages", packages);
  }
};

bool is_digest(std::string_view text) {
  return text.starts_with(digest_prefix) && text.size() == digest_prefix.size() + 64 &&
         text.find_first_not_of("0123456789abcdef", digest_prefix.size()) == std::string_view::npos;
}

std::string image_folder(const std::string& store, const std::string& digest) {
  return store + "/images/" + digest.substr(digest_prefix.size());
}

Manifest read_manifest(const std::string& folder) {
  const auto text = read_file(folder + "/manifest.json");
  try {
    auto manifest = decode<Manifest>(text, Encoding::json);
    if (manifest.format > image_format) throw Error(Code::unavailable, "it was built by a newer Sandglass");
    return manifest;
  } catch (const Error& error) {
    throw Error(Code::unavailable, fmt::format("cannot use the image in {}: {}; remove that folder and build again",
                                               folder, error.what()));
  }
}

Image read_image(const std::string& folder) {
  auto image = read_manifest(folder).image;
  image.kernel = folder + "/kernel";
  image.initramfs = folder + "/initramfs";
  image.root = folder + "/root";
  return image;
}

std::string read_agent(const std::string& path) {
  if (auto agent = read_file_if_present(path)) return std::move(*agent);
  throw Error(Code::unavailable, fmt::format("the agent {} is missing; scripts/build makes it", path));
}

Manifest describe_image(const Recipe& recipe, RootManifest root, std::string_view agent) {
  const auto identity = fmt::format("image {}\n{}\n{}\n{}\n", image_format, recipe.name, root.digest, sha256_of(agent));
  return {.image = {.name = recipe.name,
                    .digest = std::string(digest_prefix) + sha256_of(identity),
                    .architecture = recipe.architecture,
                    .built_at = wall_now(),
                    .root_size = root.size},
          .packages = std::move(root.packages)};
}

void assemble_image(const Manifest& manifest, const std::string& root, std::string_view agent,
                    const std::string& output) {
  make_directories(output);
  for (const char* shared : {"/kernel", "/root"}) {
    check(::link((root + shared).c_str(), (output + shared).c_str()), "link to", root + shared);
  }
  write_sealed_file(output + "/initramfs", make_initramfs(agent, read_root_modules(root)));
  write_sealed_file(output + "/manifest.json", encode(manifest, Encoding::pretty_json));
}

void point_name(const std::string& store, const Image& image, const Scratch& scratch) {
  const auto path = store + "/names/" + image.name;
  const auto line = image.digest + "\n";
  if (read_file_if_present(path) == line) return;
  write_sealed_file(scratch.path("name"), line);
  scratch.publish("name", path);
}

}  // namespace

ImageStore::ImageStore(std::string directory, std::string recipes, std::string agent)
    : directory_(std::move(directory)), recipes_(std::move(recipes)), agent_(std::move(agent)) {}

std::optional<Image> ImageStore::find(const std::string& reference) const {
  auto digest = reference;
  if (is_image_name(reference)) digest = trim(read_file_if_present(directory_ + "/names/" + reference).value_or(""));
  if (!is_digest(digest) || !file_exists(image_folder(directory_, digest))) return std::nullopt;
  return read_image(image_folder(directory_, digest));
}

std::vector<Image> ImageStore::list() const {
  std::vector<Image> images;
  const Fd folder = open_if_present(directory_ + "/images", O_RDONLY | O_DIRECTORY);
  if (!folder) return images;
  for (const auto& digits : list_directory(folder.get())) {
    if (auto image = find(std::string(digest_prefix) + digits)) images.push_back(std::move(*image));
  }
  std::ranges::sort(images, std::greater(), &Image::built_at);
  return images;
}

StringMap ImageStore::packages(const Image& image) const {
  return read_manifest(image_folder(directory_, image.digest)).packages;
}

std::vector<std::string> ImageStore::recipes() const { return recipe_names(recipes_); }

Image ImageStore::build(const std::string& recipe, const Progress& progress) const {
  const auto inputs = RootInputs::of(load_recipe(recipe, recipes_), recipes_);
  const auto agent = read_agent(agent_);
  const Scratch scratch(directory_, inputs.recipe.name, progress);

  const auto root = directory_ + "/roots/" + inputs.key();
  if (!file_exists(root)) {
    build_root(inputs, scratch.path("work"), scratch.path("root"), progress);
    scratch.publish("root", root);
  }
  const auto manifest = describe_image(inputs.recipe, read_root_manifest(root), agent);
  const auto folder = image_folder(directory_, manifest.image.digest);
  if (!file_exists(folder)) {
    progress("adding the agent");
    assemble_image(manifest, root, agent, scratch.path("image"));
    scratch.publish("image", folder);
  }
  point_name(directory_, manifest.image, scratch);
  return read_image(folder);
}

}  // namespace sandglass
