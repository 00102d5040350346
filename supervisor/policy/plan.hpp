// Works out how to install, build and test a project from the files at its root.
#pragma once

#include <set>

#include "supervisor/spec/sandbox_spec.hpp"

namespace sandglass {

struct ProjectRoot {
  std::set<std::string> names;
  std::string package_json;
  std::string makefile;
};

struct ProjectPlan {
  std::string kind;  // Such as "npm (package-lock.json)".
  std::string image;
  std::vector<Step> steps;
};

// Throws, listing what it looks for, if nothing at the root says how.
ProjectPlan plan_for(const ProjectRoot& root, Duration step_timeout);

}  // namespace sandglass
