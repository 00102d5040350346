#pragma once

#include <span>
#include <string_view>

namespace sandglass {

struct Asset {
  std::string_view name;
  std::string_view content;
};

// The page's files. embed.sh writes this function.
std::span<const Asset> page_assets();

}  // namespace sandglass
