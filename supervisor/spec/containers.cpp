#include "supervisor/spec/containers.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "common/archive/walk.hpp"
#include "common/base/text.hpp"

namespace sandglass {
namespace {

// The file's path is $1, so that no shell reads it.
constexpr const char* needs_docker =
    "command -v sandglass-container >/dev/null || { echo 'this image has no Docker; say `image: docker`' >&2; exit 1; "
    "}";
constexpr const char* start_services =
    R"(docker compose --file "$1" up --wait --quiet-pull || { docker compose --file "$1" logs --tail 30; exit 1; })";
constexpr const char* build_container = R"(sandglass-container "$1")";

void check_path(const std::optional<std::string>& path, const SandboxSpec& spec, const char* key) {
  if (!path) return;
  const auto refuse = [&](const std::string& problem) {
    return Error(Code::invalid_argument, problem, fmt::format("/{}", key));
  };
  if (!is_plain_relative_path(std::filesystem::path(*path).lexically_normal().native())) {
    throw refuse(fmt::format("{} is not the path of a file within the source", in_quotes(*path)));
  }
  if (!spec.is_run()) throw refuse(fmt::format(R"("{}" needs steps to run)", key));
}

Step docker_step(const char* name, const char* script, const std::string& path) {
  return {.name = name, .argv = {"sh", "-c", fmt::format("{}; {}", needs_docker, script), name, "./" + path}};
}

}  // namespace

void check_containers(const SandboxSpec& spec) {
  check_path(spec.services, spec, "services");
  check_path(spec.container, spec, "container");
}

void expand_containers(SandboxSpec& spec) {
  check_containers(spec);
  const auto services = std::exchange(spec.services, std::nullopt);
  const auto container = std::exchange(spec.container, std::nullopt);
  std::vector<Step> steps;
  if (services) steps.push_back(docker_step("start services", start_services, *services));
  if (container) steps.push_back(docker_step("build container", build_container, *container));
  // Last, because `runner` leaves the workspace for /source once `agent` has run.
  if (container && container->ends_with(".json")) {
    spec.setup.push_back(
        {.name = "set up container", .argv = {"/bin/sh", "-e", "/run/sandglass/container-setup"}, .user = agent_user});
  }
  spec.setup.insert(spec.setup.begin(), steps.begin(), steps.end());
}

}  // namespace sandglass
