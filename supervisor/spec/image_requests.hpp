// Bodies of the API's requests about images, and of its replies.
#pragma once

#include "supervisor/image/lifecycle.hpp"

namespace sandglass {

struct BuildRequest {
  std::string recipe;
  BuildOptions options;

  void fields(auto& field) {
    field.required("recipe", recipe);
    options.fields(field);
  }
};

struct ImportRequest {
  std::string source;
  std::optional<std::string> name;
  BuildOptions options;

  void fields(auto& field) {
    field.required("source", source);
    field("name", name);
    field("architecture", options.architecture);
    field("candidate", options.candidate);
  }
};

// A name, a digest or docker://REF.
struct ImageChoice {
  std::string image;
  std::optional<std::string> architecture;

  void fields(auto& field) {
    field.required("image", image);
    field("architecture", architecture);
  }
};

// A line of the reply to a build, an import, a test or an update. The last has the image, the report or the error.
struct ImageEvent {
  std::optional<std::string> progress;
  std::optional<Image> image;
  std::optional<TestReport> report;
  std::optional<Failure> error;

  void fields(auto& field) {
    field("progress", progress);
    field("image", image);
    field("report", report);
    field("error", error);
  }
};

// What `arch: auto` means for a project.
struct ProjectArchitecture {
  int format = 1;
  std::string project = "default";
  std::string architecture = "auto";
  std::string reason;

  void fields(auto& field) {
    field("format", format);
    field("project", project);
    field("architecture", architecture);
    field("reason", reason);
  }
};

}  // namespace sandglass
