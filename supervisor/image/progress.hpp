#pragma once

#include <functional>
#include <string_view>

namespace sandglass {

// Told one line at a time what a build is doing. It may throw to cancel the build.
using Progress = std::function<void(std::string_view line)>;

}  // namespace sandglass
