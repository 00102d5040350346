#include "supervisor/service/sandboxes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "common/base/files.hpp"
#include "common/base/text.hpp"
#include "supervisor/host/paths.hpp"
#include "supervisor/host/sha256.hpp"
#include "supervisor/keeper/redactor.hpp"
#include "supervisor/policy/sizes.hpp"
#include "supervisor/policy/time.hpp"
#include "supervisor/service/machines.hpp"

namespace sandglass {
namespace {

void check_request(const CreateRequest& request, const Policy& policy) {
  const auto& spec = request.spec;
  check_spec(spec);
  check_secrets(spec.secrets, request.secret_values);
  if (request.request_id) check_identifier(*request.request_id, "/request_id");
  if (spec.source.dir) {
    throw Error(Code::invalid_argument, R"(the server reads no folder; say "upload": true and send it)", "/source/dir");
  }
  for (const auto& [list, steps] : {std::pair{"setup", &spec.setup}, {"steps", &spec.steps}}) {
    for (std::size_t i = 0; i < steps->size(); ++i) {
      check_user_allowed((*steps)[i].user.value_or(""), policy, fmt::format("/{}/{}/user", list, i));
    }
  }
}

// With no environment value, and nothing that masking would hide.
SandboxSpec fit_to_keep(SandboxSpec spec, const Redactor& redactor) {
  const auto hide = [&](std::string& text) { text = masked(redactor.secrets(), Shapes::mask, text); };
  const auto hide_all = [&](StringMap& map, bool keep_values) {
    for (const auto& [key, value] : std::exchange(map, {})) map[redactor(key)] = keep_values ? redactor(value) : "";
  };
  hide(spec.project);
  hide_all(spec.labels, true);
  for (auto* env : {&spec.env, &spec.runner_env, &spec.agent_env}) hide_all(*env, false);
  std::ranges::for_each(spec.bundle, hide);
  std::ranges::for_each(spec.network.allow, hide);
  for (auto& secret : spec.secrets) {
    hide(secret.name);
    std::ranges::for_each(secret.users, hide);
  }
  for (auto* steps : {&spec.setup, &spec.steps}) {
    for (auto& step : *steps) {
      for (auto* text : {&step.name, &step.run, &step.user}) {
        if (*text) hide(**text);
      }
      std::ranges::for_each(step.argv, hide);
      hide_all(step.env, false);
      if (step.network) std::ranges::for_each(step.network->allow, hide);
    }
  }
  return spec;
}

}  // namespace

void check_user_allowed(const std::string& user, const Policy& policy, const std::string& pointer) {
  if (!is_root(user) || policy.allow_root) return;
  throw Error(Code::forbidden, "the policy does not allow root (policy.allow_root in config.yaml)", pointer);
}

Sandboxes::Sandboxes(std::string home, std::string images_directory)
    : home_(std::move(home)),
      images_directory_(std::move(images_directory)),
      images_(images_directory_, recipes_directory(), own_program("sandglass-agent")),
      store_(home_ + "/sandglass.db"),
      config_(std::make_shared<Config>(load_config(home_))) {
  for (auto& record : store_.list({.limit = UINT32_MAX})) mind(std::move(record), std::nullopt);
}

std::shared_ptr<LiveSandbox> Sandboxes::create(CreateRequest request) {
  const auto config = std::make_shared<const Config>(load_config(home_));
  check_request(request, config->policy);
  const auto [size_class, size] = allocate(request.spec.size, *config);
  const auto time_limit = time_limit_for(request.spec.timeout, config->policy, config->plans.at(config->plan));
  require_qemu();
  auto image = find_image(request.spec.image);

  const Redactor redactor(values_to_hide(request.spec, request.secret_values));
  const auto kept = fit_to_keep(request.spec, redactor);
  SandboxRecord record{.id = random_id(12),
                       .project = kept.project,
                       .labels = kept.labels,
                       .image = image.name,
                       .image_digest = image.digest,
                       .size_class = size_class,
                       .size = size,
                       .architecture = image.architecture,
                       .created_at = wall_now(),
                       .attached = request.attached,
                       .progress = {.time_limit = time_limit, .network = kept.network}};
  for (const auto& step : all_steps(request.spec)) {
    record.progress.steps.emplace_back(redactor.describe(*step.name, command_for(step))).step = true;
  }

  const auto request_digest = request.request_id ? std::optional(sha256_of(*request.request_id)) : std::nullopt;
  const std::scoped_lock one_at_a_time(creating_);
  if (const auto earlier = request_digest ? store_.find_by_request(*request_digest) : std::nullopt)
    return find({}, earlier->id);
  make_directories(directory_of(record.id));
  store_.add_run(record, kept, request_digest);
  {
    const std::scoped_lock lock(mutex_);
    config_ = config;
  }
  return mind(std::move(record), Launch{std::move(image), std::move(request.spec), std::move(request.secret_values)});
}

Image Sandboxes::find_image(const std::string& reference) const {
  if (auto image = images_.find(reference)) return *image;
  auto names = images_.recipes();
  if (std::ranges::count(names, reference) > 0) {
    throw Error(Code::image_not_built,
                fmt::format("the image {0} has not been built; run `sandglass image build {0}`", reference), "/image");
  }
  for (const auto& image : images_.list()) {
    if (std::ranges::count(names, image.name) == 0) names.push_back(image.name);
  }
  const std::vector<std::string_view> candidates(names.begin(), names.end());
  throw Error(Code::image_not_found,
              fmt::format("there is no image {}{}", in_quotes(reference), suggestion(reference, candidates)), "/image");
}

std::shared_ptr<LiveSandbox> Sandboxes::mind(SandboxRecord record, std::optional<Launch> launch) {
  const auto id = record.id;
  auto sandbox = std::make_shared<LiveSandbox>(std::move(record), directory_of(id));
  sandbox->change([&](LiveSandbox::State& state) { state.awaits_source = launch && launch->spec.source.upload; });
  auto minder = std::make_unique<Minder>(sandbox, store_, *config(), images_directory_, std::move(launch));
  const std::scoped_lock lock(mutex_);
  live_.emplace(id, sandbox);
  std::thread([this, id, minder = std::move(minder)] {
    minder->run();
    const std::scoped_lock afterwards(mutex_);
    live_.erase(id);
  }).detach();
  return sandbox;
}

std::shared_ptr<LiveSandbox> Sandboxes::find_live(const std::string& id) {
  const std::scoped_lock lock(mutex_);
  const auto live = live_.find(id);
  return live == live_.end() ? nullptr : live->second;
}

std::shared_ptr<LiveSandbox> Sandboxes::find(const Scope& scope, const std::string& id) {
  if (auto live = find_live(id); live && scope.covers(live->record())) return live;
  auto record = store_.find(id);
  if (!record || !scope.covers(*record))
    throw Error(Code::not_found, fmt::format("there is no sandbox {}; `sandglass ls --all` lists them", in_quotes(id)));
  // One that is stored but not live has ended, unless it is being created just now.
  if (auto live = record->ended() ? nullptr : find_live(id)) return live;
  if (!record->ended()) throw Error(Code::unavailable, "the sandbox's record is not up to date; try again");
  return std::make_shared<LiveSandbox>(std::move(*record), directory_of(id));
}

std::vector<SandboxRecord> Sandboxes::list(const SandboxQuery& query) {
  auto records = store_.list(query);
  for (auto& record : records) {
    if (const auto live = find_live(record.id)) record = live->record();
  }
  return records;
}

bool Sandboxes::any_live() {
  const std::scoped_lock lock(mutex_);
  return !live_.empty();
}

std::shared_ptr<const Config> Sandboxes::config() {
  const std::scoped_lock lock(mutex_);
  return config_;
}

}  // namespace sandglass
