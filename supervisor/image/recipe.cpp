#include "supervisor/image/recipe.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "common/base/files.hpp"
#include "common/base/text.hpp"
#include "supervisor/spec/yaml.hpp"

namespace sandglass {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view extension = ".yaml";
constexpr std::size_t max_name_length = 64;
constexpr std::size_t max_ancestors = 16;

struct RecipeFile {
  std::optional<std::string> extends;
  std::optional<std::string> release;
  std::vector<std::string> packages;
  std::vector<std::string> scripts;

  void fields(auto& field) {
    field("extends", extends);
    field("release", release);
    field("packages", packages);
    field("scripts", scripts);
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

void add_own_fields(Recipe& recipe, const YamlFile& file, const RecipeFile& fields, const fs::path& folder) {
  if (fields.release) {
    recipe.release = at_field(file, "/release", [&] {
      return checked_word(lower_case(*fields.release), "", "a Debian code name, such as bookworm");
    });
  }
  for (std::size_t index = 0; index < fields.packages.size(); ++index) {
    recipe.packages.push_back(at_field(file, fmt::format("/packages/{}", index), [&] {
      return checked_word(fields.packages[index], "+-.:=~", "one package; write NAME or NAME=VERSION");
    }));
  }
  for (std::size_t index = 0; index < fields.scripts.size(); ++index) {
    recipe.scripts.push_back(
        at_field(file, fmt::format("/scripts/{}", index), [&] { return read_script(folder / fields.scripts[index]); }));
  }
}

Recipe read_recipe(const fs::path& path, const std::string& recipes, std::size_t depth) {
  const auto file = YamlFile::load(path);
  const auto fields = file.as<RecipeFile>();
  Recipe recipe;
  if (fields.extends) {
    const auto parent = at_field(file, "/extends", [&] {
      if (depth == max_ancestors) throw Error(Code::invalid_argument, "the recipes extend one another in a circle");
      return locate(*fields.extends, path.parent_path(), recipes);
    });
    recipe = read_recipe(parent, recipes, depth + 1);
  }
  add_own_fields(recipe, file, fields, path.parent_path());
  return recipe;
}

}  // namespace

bool is_image_name(std::string_view name) { return name.size() <= max_name_length && is_word(name, "-._"); }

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
  auto recipe = read_recipe(path, recipes, 0);
  recipe.name = path.stem();
  if (!is_image_name(recipe.name)) {
    throw Error(Code::invalid_argument,
                fmt::format("{} cannot name an image; rename the recipe, with up to {} letters, digits and \"-._\"",
                            in_quotes(recipe.name), max_name_length));
  }
  if (recipe.release.empty()) {
    throw Error(Code::invalid_argument, path.native() + ": the recipe has no release; add `extends: base`");
  }
  std::ranges::sort(recipe.packages);
  recipe.packages.erase(std::ranges::unique(recipe.packages).begin(), recipe.packages.end());
  return recipe;
}

}  // namespace sandglass
