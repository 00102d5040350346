#include "supervisor/policy/placement.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/text.hpp"
#include "supervisor/host/architecture.hpp"

namespace sandglass {
namespace {

constexpr Size largest_on_arm{64, 512_GiB};

[[noreturn]] void refuse_architecture(const std::string& problem) {
  throw Error(Code::invalid_argument, problem, "/arch");
}

}  // namespace

std::string architecture_named(const std::string& text) {
  static const StringMap names{{"auto", "auto"}, {amd64, amd64}, {"x86", amd64},    {"x86_64", amd64},
                               {arm64, arm64},   {"arm", arm64}, {"aarch64", arm64}};
  const auto found = names.find(lower_case(trim(text)));
  if (found == names.end()) refuse_architecture(in_quotes(text) + " is no architecture; choose auto, amd64 or arm64");
  return found->second;
}

std::string choose_architecture(const ArchitectureWish& wish, const std::vector<std::string>& image_has) {
  const auto asked = architecture_named(wish.asked);
  const auto& wanted = asked == "auto" ? wish.projects : asked;
  if (std::ranges::count(image_has, wanted) > 0) return wanted;
  if (asked == "auto" || wish.check) return image_has.front();
  refuse_architecture(fmt::format("the image is not built for {}; it has {}", asked, join(image_has, " and ")));
}

Size size_on(const std::string& architecture, const std::string& size_class, Size size) {
  if (architecture != arm64) return size;
  if (size.cores > largest_on_arm.cores || size.memory > largest_on_arm.memory) {
    throw Error(Code::resources_exceed_limit,
                fmt::format("an arm64 sandbox has at most {} cores and {}", largest_on_arm.cores,
                            to_text(largest_on_arm.memory)),
                "/class");
  }
  if (size_class == "small") size.cores = std::max(size.cores / 2, 1U);
  return size;
}

bool shows_wrong_architecture(std::string_view line) {
  const auto lowered = lower_case(line);
  return std::ranges::any_of(
      std::array{"exec format error", "not a supported wheel on this platform", "ebadplatform",
                 "no matching manifest for", "does not match system (", "unsupported architecture"},
      [&](const char* sign) { return lowered.find(sign) != std::string::npos; });
}

bool serves_location(const std::string& asked, const Config& config) {
  return asked == "auto" || asked == config.location;
}

void check_location(const std::string& asked, const Config& config) {
  if (serves_location(asked, config)) return;
  const char* problem = std::ranges::count(config.retired_locations, asked) > 0 ? "retired" : "unknown";
  throw Error(Code::invalid_argument,
              fmt::format("the location {} is {}; choose auto, or {}", in_quotes(asked), problem, config.location),
              "/location");
}

}  // namespace sandglass
