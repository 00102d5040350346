// What a container image says about the commands that run in it.
#pragma once

#include "common/wire/schema.hpp"

namespace sandglass {

// The keys are those of an OCI image's configuration.
struct ContainerSettings {
  int format = 1;
  std::vector<std::string> env;  // NAME=value
  std::string directory;
  std::string user;

  // Those that `root` keeps. A root that was never a container's has the defaults.
  static ContainerSettings of(const std::string& root);
  // Into this process's root folder.
  void save() const;

  void fields(auto& field) {
    field("format", format);
    field("Env", env);
    field("WorkingDir", directory);
    field("User", user);
  }
};

}  // namespace sandglass
