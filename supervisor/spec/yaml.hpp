// The one strict loader for everything that people write in YAML: run files, configuration and recipes.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "common/wire/schema.hpp"

namespace sandglass {

class YamlFile {
 public:
  // Every error starts with "name:line:". Duplicate keys, unclosed quotes, a second document and aliases that
  // expand without bound are refused.
  YamlFile(std::string name, const std::string& content);
  static YamlFile load(const std::string& path, ByteSize limit = 256_KiB);

  template <typename T>
  T as() const {
    try {
      T value{};
      Reader(*root_, Unknown::refuse).get(value);
      return value;
    } catch (const Error& error) {
      throw located(error);
    }
  }
  // For a file that is a list. Each item is read as a document of its own, and an Error from `visit` is located.
  void each_item(const std::function<void(const Reader&)>& visit) const;

  // The error with this file's name and line in front, if its subject is the JSON pointer of something in the file.
  Error located(const Error& error) const;

 private:
  std::string name_;
  std::shared_ptr<const Json> root_;
  StringMap positions_;
};

}  // namespace sandglass
