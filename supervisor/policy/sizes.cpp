#include "supervisor/policy/sizes.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/text.hpp"

namespace sandglass {
namespace {

constexpr Size smallest_custom{2, 2_GiB, 30_GiB};
constexpr Size largest_custom{80, 640_GiB, 2000_GiB};
constexpr std::uint64_t gigabyte = (1_GiB).bytes;

std::uint64_t divided_up(std::uint64_t amount, std::uint64_t unit) { return (amount + unit - 1) / unit; }

Allocation allocate_class(const std::string& asked, const Config& config) {
  const auto name = lower_case(trim(asked));
  const auto found = config.classes.find(name);
  if (found != config.classes.end() && !found->second.disabled) return {name, found->second.size};
  std::vector<std::string_view> available;
  for (const auto& [each, size_class] : config.classes) {
    if (!size_class.disabled) available.push_back(each);
  }
  const char* problem = found == config.classes.end() ? "unknown" : "disabled";
  throw Error(Code::invalid_argument,
              fmt::format("the class {} is {}{}", in_quotes(asked), problem, suggestion(name, available)), "/class");
}

Allocation allocate_custom(const Size& asked) {
  if (asked.cores > largest_custom.cores || asked.memory > largest_custom.memory || asked.disk > largest_custom.disk) {
    throw Error(Code::resources_exceed_limit,
                fmt::format("a custom size has at most {} cores, {} of memory and {} GB of disk", largest_custom.cores,
                            to_text(largest_custom.memory), largest_custom.disk.bytes / gigabyte),
                "/class");
  }
  const auto memory = divided_up(std::max(asked.memory, smallest_custom.memory).bytes, gigabyte);
  const auto cores = 2 * divided_up(std::max<std::uint64_t>(asked.cores, divided_up(memory, 8)), 2);
  const auto disk = divided_up(std::max(asked.disk, smallest_custom.disk).bytes, gigabyte);
  return {"custom", {static_cast<std::uint32_t>(cores), {std::max(memory, 2 * cores) * gigabyte}, {disk * gigabyte}}};
}

}  // namespace

Allocation allocate(const std::optional<SizeRequest>& request, const Config& config) {
  if (!request) return allocate_class(config.default_class, config);
  if (!request->name) return allocate_custom(request->custom);
  if (request->custom.cores > 0 || request->custom.memory.bytes > 0 || request->custom.disk.bytes > 0) {
    throw Error(Code::invalid_argument, "give either the name of a class or a custom size", "/class");
  }
  return allocate_class(*request->name, config);
}

}  // namespace sandglass
