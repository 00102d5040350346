// A git repository, from what people paste: a clone URL, the SSH form, or a link to a branch, folder or commit.
#pragma once

#include "supervisor/spec/sandbox_spec.hpp"

namespace sandglass {

struct Repository {
  std::string url;  // HTTPS.
  // A branch, tag or commit, and perhaps a path after it. Names can have slashes, so only the clone can tell them
  // apart.
  std::string place;
};

// Throws if `source.repo` or `source.commit` is malformed.
Repository parse_repository(const Source& source);

}  // namespace sandglass
