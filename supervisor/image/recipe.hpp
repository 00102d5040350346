// What goes into an image: a YAML file of packages and scripts, merged with the recipes that it extends.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace sandglass {

struct NamedFile {
  std::string name;
  std::string content;

  void fields(auto& field) {
    field("name", name);
    field("content", content);
  }
};

struct Recipe {
  std::string name;
  std::string release;  // Debian's code name.
  std::string architecture = "amd64";
  std::vector<std::string> packages;  // Sorted, each once.
  std::vector<NamedFile> scripts;     // In the order in which they run.

  // Everything that shapes the root filesystem, which the name does not.
  void fields(auto& field) {
    field("release", release);
    field("architecture", architecture);
    field("packages", packages);
    field("scripts", scripts);
  }
};

// Whether `name` can name an image, and so a file in the store.
bool is_image_name(std::string_view name);
// The names of the recipes in a folder, sorted.
std::vector<std::string> recipe_names(const std::string& recipes);
// `reference` is the name of a recipe in the folder `recipes`, or the absolute path of a .yaml file.
Recipe load_recipe(const std::string& reference, const std::string& recipes);

}  // namespace sandglass
