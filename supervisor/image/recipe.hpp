// What goes into an image: a YAML file of packages and scripts, merged with the recipes that it extends.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "common/wire/schema.hpp"

namespace sandglass {

struct NamedFile {
  std::string name;
  std::string content;

  void fields(auto& field) {
    field("name", name);
    field("content", content);
  }
};

// Something that an image promises: the script succeeds, and its output has `prints` in it.
struct ImageCheck {
  std::string run;
  std::string user = "agent";
  std::string prints;

  void read(const Reader& reader) { reader.is_object() ? reader.get_fields(*this) : reader.get(run); }
  void fields(auto& field) {
    field.required("run", run);
    field("user", user);
    field("prints", prints);
  }
};

struct Recipe {
  std::string name;
  std::string release;  // Debian's or Ubuntu's code name.
  std::string architecture = "amd64";
  std::vector<std::string> packages;                      // Sorted, each once.
  std::map<std::string, std::vector<std::string>> conda;  // conda-forge's packages, by their folder in /opt.
  std::vector<std::string> containers;
  StringMap files;                 // Their content, by their path in the image.
  std::vector<NamedFile> scripts;  // In the order in which they run.
  std::vector<ImageCheck> checks;

  // Everything that shapes the root filesystem, which the name and the checks do not.
  void fields(auto& field) {
    field("release", release);
    field("architecture", architecture);
    field("packages", packages);
    field("conda", conda);
    field("containers", containers);
    field("files", files);
    field("scripts", scripts);
  }
};

// Whether `name` can name an image, and so a file in the store.
bool is_image_name(std::string_view name);
// Throws, with the remedy, if it cannot.
void check_image_name(const std::string& name, std::string_view remedy);
// In lower case. Throws if it is not one word.
std::string checked_release(const std::string& text);
// The names of the recipes in a folder, sorted.
std::vector<std::string> recipe_names(const std::string& recipes);
// `reference` is the name of a recipe in the folder `recipes`, or the absolute path of a .yaml file.
Recipe load_recipe(const std::string& reference, const std::string& recipes);

}  // namespace sandglass
