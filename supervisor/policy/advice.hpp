// When a run would do better in a larger class.
#pragma once

#include "supervisor/policy/sizes.hpp"

namespace sandglass {

constexpr std::size_t runs_to_learn_from = 3;

// `recent` are the project's last runs, newest first. The class advised is available, and nowhere smaller than `size`.
std::optional<Advice> advise(const SandboxSpec& spec, const Size& size, std::span<const SandboxRecord> recent,
                             std::span<const ClassOffer> offers);
// Only where the policy opts in, the run names no class, and its whole time limit fits in what is left to spend today.
bool may_apply_advice(const SandboxSpec& spec, const Allocation& advised, Duration time_limit, const Policy& policy,
                      const Spent& spent);
std::optional<std::string> slow_setup_warning(const SandboxSpec& spec);

}  // namespace sandglass
