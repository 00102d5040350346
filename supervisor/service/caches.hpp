// Each project's dependency cache, version 1: one tar archive for each architecture (keeper/cache.hpp).
#pragma once

#include "supervisor/service/home.hpp"

namespace sandglass {

// `directory` is the keeper's.
void lend_cache(const Home& home, const SandboxRecord& sandbox, const std::string& directory);
void take_back_cache(const Home& home, const SandboxRecord& sandbox, const std::string& directory);
void remove_caches_from(const Home& home, Timestamp made_by);

}  // namespace sandglass
