// Writes what comes from a sandbox to this host, and never outside the target.
#pragma once

#include "supervisor/cli/api.hpp"

namespace sandglass {

// The file appears whole or not at all.
void download_file(const std::string& target, mode_t mode, const std::function<void(const ByteSink&)>& produce);
void download_folder(Api& api, const Request& tar_request, const std::string& target);

// `target` is a folder, or an archive if it ends in .tar.zst.
void download_bundle(Api& api, const std::string& id, const std::string& target);
// So that a run does not find out only at its end.
void check_bundle_target(const std::string& target);

}  // namespace sandglass
