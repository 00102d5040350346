#include "supervisor/spec/config.hpp"

#include <fmt/core.h>

#include "common/base/files.hpp"
#include "common/base/text.hpp"
#include "supervisor/spec/yaml.hpp"

namespace sandglass {
namespace {

void require(bool holds, const std::string& pointer, const std::string& problem) {
  if (!holds) throw Error(Code::invalid_argument, problem, pointer);
}

void check_class(const std::string& name, const Size& size) {
  const auto pointer = pointer_to("/classes", name);
  require(name == lower_case(name), pointer, "write the name of a class in lower case");
  require(size.cores >= 1 && size.cores <= 255, pointer, "a class needs from 1 to 255 cores");
  require(size.memory >= 256_MiB && size.memory.bytes % (1_MiB).bytes == 0, pointer,
          "a class needs at least 256 MB of memory, in whole MB");
  require(size.disk >= 1_GiB && size.disk.bytes % (1_MiB).bytes == 0, pointer,
          "a class needs at least 1 GB of disk, in whole MB");
}

void check_config(const Config& config) {
  check_network_config(config.network);
  for (const auto& [name, size_class] : config.classes) check_class(name, size_class.size);
  require(config.classes.contains(config.default_class), "/default_class",
          "there is no class " + in_quotes(config.default_class));
  require(config.plans.contains(config.plan), "/plan", "there is no plan " + in_quotes(config.plan));
  require(config.time.heartbeat >= 50ms, "/time/heartbeat", "the heartbeat must be at least 50ms");
  require(config.time.lease >= 2 * config.time.heartbeat, "/time",
          fmt::format("the lease must be at least two heartbeats ({})", to_text(2 * config.time.heartbeat)));
  require(config.time.first_contact >= 1s, "/time/first_contact", "first_contact must be at least 1s");
  require(config.policy.longest_run >= 1s, "/policy/longest_run", "longest_run must be at least 1s");
}

}  // namespace

Config load_config(const std::string& home) {
  const auto path = home + "/config.yaml";
  if (!file_exists(path)) return {};
  const auto file = YamlFile::load(path);
  auto config = file.as<Config>();
  config.default_class = lower_case(config.default_class);
  config.plan = lower_case(config.plan);
  try {
    check_config(config);
  } catch (const Error& error) {
    throw file.located(error);
  }
  return config;
}

}  // namespace sandglass
