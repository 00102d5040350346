#include "supervisor/policy/sizes.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/text.hpp"

namespace sandglass {
namespace {

constexpr std::uint64_t gigabyte = (1_GiB).bytes;
constexpr std::uint64_t least_gb_a_core = 2;
constexpr std::uint64_t most_gb_a_core = 8;
constexpr const char* no_gpus_yet = "GPU sandboxes are not yet available";

struct GpuShape {
  std::uint32_t gpus;
  std::uint32_t cores;
  ByteSize memory;
};

constexpr auto gpu_shapes = std::to_array<GpuShape>({
    {1, 4, 16_GiB},
    {1, 8, 32_GiB},
    {1, 12, 48_GiB},
    {1, 16, 64_GiB},
    {1, 32, 128_GiB},
    {2, 24, 96_GiB},
    {4, 48, 192_GiB},
});

std::uint64_t divided_up(std::uint64_t amount, std::uint64_t unit) { return (amount + unit - 1) / unit; }

double in_gigabytes(ByteSize size) { return static_cast<double>(size.bytes) / gigabyte; }

ByteSize overcommitted(ByteSize size, const HostRules& rules) {
  return {static_cast<std::uint64_t>(static_cast<double>(size.bytes) * rules.overcommit)};
}

[[noreturn]] void refuse(Code code, const std::string& problem) { throw Error(code, problem, "/class"); }

std::optional<double> price_of(const SizeClass& size_class, const Config& config) {
  if (size_class.price || !config.prices) return size_class.price;
  const auto& size = size_class.size;
  return size.cores * config.prices->core + in_gigabytes(size.memory) * config.prices->memory_gb +
         in_gigabytes(size.disk) * config.prices->disk_gb;
}

Allocation allocate_class(const std::string& asked, const Config& config) {
  const auto name = lower_case(trim(asked));
  const auto found = config.classes.find(name);
  if (found != config.classes.end() && !found->second.disabled) {
    if (found->second.gpus > 0) refuse(Code::invalid_argument, fmt::format("{}; choose another class", no_gpus_yet));
    return {name, found->second.size, price_of(found->second, config)};
  }
  std::vector<std::string_view> available;
  for (const auto& [each, size_class] : config.classes) {
    if (!size_class.disabled && size_class.gpus == 0) available.push_back(each);
  }
  const char* problem = found == config.classes.end() ? "unknown" : "disabled";
  refuse(Code::invalid_argument,
         fmt::format("the class {} is {}{}", in_quotes(asked), problem, suggestion(name, available)));
}

[[noreturn]] void refuse_gpus(const SizeRequest& asked) {
  if (std::ranges::count(gpu_shapes, asked.gpus, &GpuShape::gpus) == 0) {
    refuse(Code::invalid_argument, "a custom size has 0, 1, 2 or 4 GPUs");
  }
  const GpuShape* largest = nullptr;
  for (const auto& shape : gpu_shapes) {
    if (shape.gpus != asked.gpus) continue;
    largest = &shape;
    if (shape.cores < asked.custom.cores || shape.memory < asked.custom.memory) continue;
    refuse(Code::invalid_argument, fmt::format("{}; this one would have {} cores and {} of memory", no_gpus_yet,
                                               shape.cores, to_text(shape.memory)));
  }
  refuse(Code::resources_exceed_limit, fmt::format("with that many GPUs a size has at most {} cores and {} of memory",
                                                   largest->cores, to_text(largest->memory)));
}

void check_custom(const Size& size, const Size& largest) {
  if (size.cores <= largest.cores && size.memory <= largest.memory && size.disk <= largest.disk) return;
  refuse(Code::resources_exceed_limit,
         fmt::format("a custom size has at most {} cores, {} of memory and {} GB of disk", largest.cores,
                     to_text(largest.memory), largest.disk.bytes / gigabyte));
}

Allocation allocate_custom(const SizeRequest& request, const Config& config) {
  const auto& asked = request.custom;
  const auto& [smallest, largest] = config.custom;
  check_custom(asked, largest);
  if (request.gpus > 0) refuse_gpus(request);
  const auto memory = divided_up(std::max(asked.memory, smallest.memory).bytes, gigabyte);
  const auto least_cores =
      std::max<std::uint64_t>({1, asked.cores, smallest.cores, divided_up(memory, most_gb_a_core)});
  const auto cores = 2 * divided_up(least_cores, 2);
  const auto disk = divided_up(std::max(asked.disk, smallest.disk).bytes, gigabyte);
  const Size size{
      static_cast<std::uint32_t>(cores), {std::max(memory, least_gb_a_core * cores) * gigabyte}, {disk * gigabyte}};
  check_custom(size, largest);
  return {"custom", size, price_of({size}, config)};
}

}  // namespace

Allocation allocate(const std::optional<SizeRequest>& request, const Config& config) {
  if (!request) return allocate_class(config.default_class, config);
  if (!request->name) return allocate_custom(*request, config);
  const auto& custom = request->custom;
  if (custom.cores > 0 || custom.memory.bytes > 0 || custom.disk.bytes > 0 || request->gpus > 0) {
    refuse(Code::invalid_argument, "give either the name of a class or a custom size");
  }
  return allocate_class(*request->name, config);
}

ByteSize memory_for_guests(const HostRoom& host, const HostRules& rules) { return overcommitted(host.memory, rules); }

std::optional<std::string> reason_too_large(const Size& size, const Plan& plan, const HostRoom& host,
                                            const HostRules& rules) {
  const auto by_plan = [](const std::string& most) { return "the plan allows at most " + most; };
  const auto by_host = [&](ByteSize most, const char* what) {
    return fmt::format("this host admits at most {} of {} (host.overcommit is {})", to_text(most), what,
                       rules.overcommit);
  };
  if (plan.cores && size.cores > *plan.cores) return by_plan(fmt::format("{} cores", *plan.cores));
  if (plan.memory && size.memory > *plan.memory) return by_plan(to_text(*plan.memory) + " of memory");
  if (plan.disk && size.disk > *plan.disk) return by_plan(to_text(*plan.disk) + " of disk");
  if (const auto most = memory_for_guests(host, rules); size.memory > most) return by_host(most, "memory");
  if (const auto most = overcommitted(host.disk, rules); size.disk > most) return by_host(most, "disk");
  return std::nullopt;
}

std::vector<ClassOffer> class_offers(const Config& config, const Plan& plan, const HostRoom& host) {
  std::vector<ClassOffer> offers;
  for (const auto& [name, each] : config.classes) {
    auto why_not = reason_too_large(each.size, plan, host, config.host);
    if (each.gpus > 0) why_not = no_gpus_yet;
    if (each.disabled) why_not = "the operator has disabled it";
    offers.push_back({name, each.size, each.gpus, price_of(each, config), !why_not, why_not});
  }
  std::ranges::stable_sort(offers, {}, [](const ClassOffer& offer) {
    return std::tuple(offer.gpus, offer.size.memory, offer.size.cores, offer.size.disk);
  });
  return offers;
}

std::string describe(const Size& size) {
  return fmt::format("{} cores, {} of memory and {} of disk", size.cores, to_text(size.memory), to_text(size.disk));
}

}  // namespace sandglass
