#include "supervisor/policy/advice.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/text.hpp"
#include "supervisor/policy/metering.hpp"

namespace sandglass {
namespace {

constexpr auto slow_setup = 10min;
constexpr Size for_large_dependencies{.memory = 16_GiB, .disk = 50_GiB};

struct Need {
  Size least;
  std::string reason;
};

bool covers(const Size& size, const Size& least) {
  return size.cores >= least.cores && size.memory >= least.memory && size.disk >= least.disk;
}

std::optional<std::string> large_dependency(const SandboxSpec& spec) {
  for (const auto& step : spec.setup) {
    auto text = lower_case(command_line(step.run, step.argv));
    std::ranges::replace_if(text, [](char letter) { return letter < 'a' || letter > 'z'; }, ' ');
    for (const auto word : split(text, ' ')) {
      if (word == "torch" || word == "pytorch" || word == "tensorflow" || word == "cuda") return std::string(word);
    }
  }
  return std::nullopt;
}

std::optional<Need> lesson_of(const SandboxRecord& run) {
  const auto need = [&](const Size& least, const char* what) {
    return Need{least, fmt::format("run {} {} as {}", run.id, what, run.size_class)};
  };
  Duration setup_time{};
  for (std::size_t i = 0; i < run.progress.steps.size(); ++i) {
    const auto& result = run.progress.steps[i].result;
    if (!result) continue;
    if (result->out_of_memory || result->reason == CommandEnd::out_of_memory) {
      return need({.memory = {run.size.memory.bytes + 1}}, "ran out of memory");
    }
    if (result->disk_full) return need({.disk = {run.size.disk.bytes + 1}}, "filled its disk");
    if (i >= run.setup_steps) continue;
    setup_time += result->wall_time;
    if (result->reason == CommandEnd::timeout) return need({.cores = run.size.cores + 1}, "timed out in its set-up");
    if (setup_time >= slow_setup) return need({.cores = run.size.cores + 1}, "took 10 minutes or more to set up");
  }
  // Otherwise three good runs would take the project back to the class in which it failed.
  if (run.advice && run.advice->applied) return Need{run.size, run.advice->reason};
  return std::nullopt;
}

}  // namespace

std::optional<Advice> advise(const SandboxSpec& spec, const Size& size, std::span<const SandboxRecord> recent,
                             std::span<const ClassOffer> offers) {
  Need all{size};
  const auto add = [&](const Need& need) {
    if (covers(all.least, need.least)) return;
    all.least = {std::max(all.least.cores, need.least.cores), std::max(all.least.memory, need.least.memory),
                 std::max(all.least.disk, need.least.disk)};
    all.reason += (all.reason.empty() ? "" : ", and ") + need.reason;
  };
  if (const auto name = large_dependency(spec)) add({for_large_dependencies, "the set-up installs " + *name});
  for (const auto& run : recent.first(std::min(recent.size(), runs_to_learn_from))) {
    if (const auto lesson = lesson_of(run)) add(*lesson);
  }
  const auto offer =
      std::ranges::find_if(offers, [&](const auto& each) { return each.available && covers(each.size, all.least); });
  if (all.reason.empty() || offer == offers.end()) return std::nullopt;
  return Advice{offer->name, all.reason};
}

bool may_apply_advice(const SandboxSpec& spec, const Allocation& advised, Duration time_limit, const Policy& policy,
                      const Spent& spent) {
  const double at_worst = spent.today + cost_of(time_limit, advised.price);
  return policy.apply_advice && !spec.size && at_worst <= policy.daily_spend.value_or(at_worst);
}

std::optional<std::string> slow_setup_warning(const SandboxSpec& spec) {
  const auto name = large_dependency(spec);
  if (!name) return std::nullopt;
  return fmt::format("the set-up installs {}, and may take 20 minutes or more", *name);
}

}  // namespace sandglass
