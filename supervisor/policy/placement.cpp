#include "supervisor/policy/placement.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/text.hpp"

namespace sandglass {
namespace {

constexpr const char* x86 = "amd64";
constexpr const char* arm = "arm64";

[[noreturn]] void refuse_architecture(const std::string& problem) {
  throw Error(Code::invalid_argument, problem, "/arch");
}

std::string architecture_named(const std::string& text) {
  static const StringMap names{{"auto", "auto"}, {x86, x86},   {"x86", x86},    {"x86_64", x86},
                               {arm, arm},       {"arm", arm}, {"aarch64", arm}};
  const auto found = names.find(lower_case(trim(text)));
  if (found == names.end()) refuse_architecture(in_quotes(text) + " is no architecture; choose auto, amd64 or arm64");
  return found->second;
}

}  // namespace

void check_architecture(const CreateRequest& request, const std::string& image_has) {
  const auto asked = architecture_named(request.spec.arch);
  if (asked != "auto" && asked != image_has && !request.check) {
    refuse_architecture(fmt::format("the image is not built for {}; it has {}", asked, image_has));
  }
  if (image_has != x86) refuse_architecture(fmt::format("{} guests are not yet available", image_has));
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
