#include "supervisor/image/recipe.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "common/archive/walk.hpp"
#include "common/base/files.hpp"
#include "common/base/text.hpp"
#include "supervisor/spec/yaml.hpp"

namespace sandglass {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view extension = ".yaml";
constexpr std::size_t longest_image_name = 64;
constexpr std::size_t max_ancestors = 16;

struct RecipeFile {
  std::vector<std::string> extends;
  std::optional<std::string> release;
  std::vector<std::string> packages;
  std::map<std::string, std::vector<std::string>> conda;
  std::vector<std::string> containers;
  StringMap files;
  std::vector<std::string> scripts;
  std::vector<ImageCheck> checks;

  void fields(auto& field) {
    field("extends", extends);
    field("release", release);
    field("packages", packages);
    field("conda", conda);
    field("containers", containers);
    field("files", files);
    field("scripts", scripts);
    field("checks", checks);
  }
};

// Letters and digits, and after the first of them also `punctuation`.
bool is_word(std::string_view text, std::string_view punctuation) {
  const auto plain = [](unsigned char byte) { return std::isalnum(byte) != 0; };
  const auto allowed = [&](char byte) { return plain(byte) || punctuation.find(byte) != std::string_view::npos; };
  return !text.empty() && plain(text.front()) && std::ranges::all_of(text, allowed);
}

// A shell would take a byte order mark or a carriage return for part of a command.
std::string as_unix_text(std::string text) {
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  for (auto at = text.find("\r\n"); at != std::string::npos; at = text.find("\r\n", at)) text.erase(at, 1);
  return text;
}

fs::path locate(const std::string& reference, const fs::path& start, const std::string& recipes) {
  const bool is_path = reference.ends_with(extension);
  auto path = is_path ? start / reference : fs::path(recipes) / (reference + std::string(extension));
  if ((is_path || is_image_name(reference)) && file_exists(path)) return path;
  if (is_path)
    throw Error(Code::image_not_found, fmt::format("the recipe {} does not exist", printable(path.native())));
  const auto names = recipe_names(recipes);
  const std::vector<std::string_view> candidates(names.begin(), names.end());
  throw Error(Code::image_not_found,
              fmt::format("no recipe is named {}{}", in_quotes(reference), suggestion(reference, candidates)));
}

// Gives any error of `read` the line of the field at `pointer`.
template <typename Read>
auto at_field(const YamlFile& file, const std::string& pointer, Read read) {
  try {
    return read();
  } catch (const Error& error) {
    throw file.located(Error(Code::invalid_argument, error.what(), pointer));
  }
}

std::string checked_word(const std::string& text, std::string_view punctuation, std::string_view expected) {
  if (is_word(text, punctuation)) return text;
  throw Error(Code::invalid_argument, fmt::format("{} is not {}", in_quotes(text), expected));
}

NamedFile read_script(const fs::path& path) { return {path.filename(), as_unix_text(read_file(path, 1_MiB))}; }

// Calls `add` for each item of the list at `pointer`.
void each_at(const YamlFile& file, const std::string& pointer, const std::vector<std::string>& items,
             const std::function<void(const std::string&)>& add) {
  for (std::size_t index = 0; index < items.size(); ++index) {
    at_field(file, fmt::format("{}/{}", pointer, index), [&] { add(items[index]); });
  }
}

void add_software(Recipe& recipe, const YamlFile& file, const RecipeFile& fields) {
  each_at(file, "/packages", fields.packages, [&](const std::string& package) {
    recipe.packages.push_back(checked_word(package, "+-.:=~", "one package; write NAME or NAME=VERSION"));
  });
  for (const auto& entry : fields.conda) {
    each_at(file, pointer_to("/conda", entry.first), entry.second, [&](const std::string& package) {
      recipe.conda[checked_word(entry.first, "-._", "the name of a folder in /opt")].push_back(
          checked_word(package, "+-._=<>*,", "one package; write NAME or NAME=VERSION"));
    });
  }
  each_at(file, "/containers", fields.containers, [&](const std::string& container) {
    recipe.containers.push_back(checked_word(container, "-._:/", "a container image; write NAME:TAG"));
    recipe.checks.push_back({"docker image inspect " + container, "runner"});
  });
}

void add_file(Recipe& recipe, const std::string& destination, const fs::path& source) {
  if (!destination.starts_with('/') || !is_plain_relative_path(destination.substr(1))) {
    throw Error(Code::invalid_argument, in_quotes(destination) + " is not the absolute path of a file in the image");
  }
  auto content = read_file(source, 64_MiB);
  recipe.files[destination] = content.starts_with("#!") ? as_unix_text(std::move(content)) : std::move(content);
}

void add_own_fields(Recipe& recipe, const YamlFile& file, const RecipeFile& fields, const fs::path& folder) {
  if (fields.release) recipe.release = at_field(file, "/release", [&] { return checked_release(*fields.release); });
  add_software(recipe, file, fields);
  for (const auto& entry : fields.files) {
    at_field(file, pointer_to("/files", entry.first), [&] { add_file(recipe, entry.first, folder / entry.second); });
  }
  each_at(file, "/scripts", fields.scripts,
          [&](const std::string& script) { recipe.scripts.push_back(read_script(folder / script)); });
  recipe.checks.insert(recipe.checks.end(), fields.checks.begin(), fields.checks.end());
}

// A recipe that two others extend is added once.
struct Merger {
  const std::string& recipes;
  Recipe recipe;
  std::set<fs::path> added;

  void add(const fs::path& path, std::size_t depth) {
    if (added.contains(fs::canonical(path))) return;
    const auto file = YamlFile::load(path);
    const auto fields = file.as<RecipeFile>();
    std::vector<fs::path> parents;
    each_at(file, "/extends", fields.extends, [&](const std::string& parent) {
      if (depth == max_ancestors) throw Error(Code::invalid_argument, "the recipes extend one another in a circle");
      parents.push_back(locate(parent, path.parent_path(), recipes));
    });
    for (const auto& parent : parents) add(parent, depth + 1);
    add_own_fields(recipe, file, fields, path.parent_path());
    added.insert(fs::canonical(path));
  }
};

}  // namespace

bool is_image_name(std::string_view name) { return name.size() <= longest_image_name && is_word(name, "-._"); }

void check_image_name(const std::string& name, std::string_view remedy) {
  if (is_image_name(name)) return;
  throw Error(Code::invalid_argument,
              fmt::format("{} cannot name an image; {}, with up to {} letters, digits and \"-._\"", in_quotes(name),
                          remedy, longest_image_name));
}

std::string checked_release(const std::string& text) {
  return checked_word(lower_case(text), "", "a Debian code name, such as bookworm, or one of Ubuntu's");
}

std::vector<std::string> recipe_names(const std::string& recipes) {
  std::vector<std::string> names;
  for (const auto& file : list_directory(open_file(recipes, O_RDONLY | O_DIRECTORY).get())) {
    if (file.ends_with(extension)) names.push_back(fs::path(file).stem());
  }
  std::ranges::sort(names);
  return names;
}

Recipe load_recipe(const std::string& reference, const std::string& recipes) {
  if (reference.ends_with(extension) && !reference.starts_with('/')) {
    throw Error(Code::invalid_argument, fmt::format("the recipe's path {} is not absolute", in_quotes(reference)));
  }
  const auto path = locate(reference, "/", recipes);
  Merger merger{recipes};
  merger.add(path, 0);
  auto recipe = std::move(merger.recipe);
  recipe.name = path.stem();
  check_image_name(recipe.name, "rename the recipe");
  if (recipe.release.empty()) {
    throw Error(Code::invalid_argument, path.native() + ": the recipe has no release; add `extends: base`");
  }
  std::ranges::sort(recipe.packages);
  recipe.packages.erase(std::ranges::unique(recipe.packages).begin(), recipe.packages.end());
  return recipe;
}

}  // namespace sandglass
