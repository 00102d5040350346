#include "supervisor/spec/config.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/files.hpp"
#include "common/base/text.hpp"
#include "supervisor/host/tcp_socket.hpp"
#include "supervisor/net/host_pattern.hpp"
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

void check_amount(std::optional<double> amount, const std::string& pointer) {
  require(amount.value_or(0) >= 0 && amount.value_or(0) <= 1e9, pointer, "give a number from 0 to a billion");
}

void check_count(std::optional<std::uint32_t> count, const std::string& pointer) {
  require(count != 0U, pointer, "give at least 1");
}

void check_sizes(const Config& config) {
  for (const auto& [name, size_class] : config.classes) {
    check_class(name, size_class.size);
    check_amount(size_class.price, pointer_to("/classes", name) + "/price");
  }
  require(config.classes.contains(config.default_class), "/default_class",
          "there is no class " + in_quotes(config.default_class));
  const auto& [smallest, largest] = config.custom;
  require(smallest.cores <= largest.cores && smallest.memory <= largest.memory && smallest.disk <= largest.disk,
          "/custom", "the smallest custom size is larger than the largest");
  const auto prices = config.prices.value_or(Prices{});
  check_amount(prices.core, "/prices/core");
  check_amount(prices.memory_gb, "/prices/memory_gb");
  check_amount(prices.disk_gb, "/prices/disk_gb");
}

void check_account(const Account& account, const std::string& pointer, const Config& config) {
  const auto& policy = account.policy;
  require(config.plans.contains(account.plan), pointer + "/plan", "there is no plan " + in_quotes(account.plan));
  require(policy.longest_run >= 1s, pointer + "/policy/longest_run", "longest_run must be at least 1s");
  check_count(policy.concurrent, pointer + "/policy/concurrent");
  check_count(policy.queued, pointer + "/policy/queued");
  check_amount(policy.monthly_hours, pointer + "/policy/monthly_hours");
  check_amount(policy.daily_spend, pointer + "/policy/daily_spend");
  const auto is_priced = [](const auto& entry) { return entry.second.price.has_value(); };
  require(!policy.daily_spend || config.prices || std::ranges::any_of(config.classes, is_priced),
          pointer + "/policy/daily_spend", R"(nothing has a price, so nothing is spent; set "prices")");
}

void check_accounts(const Config& config) {
  for (const auto& [name, plan] : config.plans)
    check_count(plan.concurrent, pointer_to("/plans", name) + "/concurrent");
  check_account({config.plan, config.policy}, "", config);
  for (const auto& [name, account] : config.accounts) {
    const auto pointer = pointer_to("/accounts", name);
    check_identifier(name, pointer);
    require(name != local_account, pointer, R"(the local account's "plan" and "policy" go at the top of the file)");
    check_account(account, pointer, config);
  }
  require(std::min({config.rates.runtime, config.rates.read, config.rates.management}) >= 1, "/rates",
          "a rate must be at least 1 request a minute");
}

void check_time(const Config& config) {
  require(config.time.heartbeat >= 50ms, "/time/heartbeat", "the heartbeat must be at least 50ms");
  require(config.time.lease >= 2 * config.time.heartbeat, "/time",
          fmt::format("the lease must be at least two heartbeats ({})", to_text(2 * config.time.heartbeat)));
  require(config.time.first_contact >= 1s, "/time/first_contact", "first_contact must be at least 1s");
  require(config.time.queue >= 1s, "/time/queue", "queue must be at least 1s");
  require(config.retention.paused >= 300s, "/retention/paused", "a paused sandbox is kept at least 300s");
  require(config.retention.interval >= 1s, "/retention/interval", "interval must be at least 1s");
}

void check_host(const Config& config) {
  require(config.host.overcommit > 0 && config.host.overcommit <= 1000, "/host/overcommit",
          "overcommit must be more than 0, and at most 1000");
  check_identifier(config.location, "/location");
  require(config.location != "auto" && std::ranges::count(config.retired_locations, config.location) == 0, "/location",
          R"(the location cannot be "auto" or a retired one)");
}

void check_object_store(const ObjectStoreConfig& store) {
  require(store.endpoint.starts_with("https://") || store.endpoint.starts_with("http://"), "/object_store/endpoint",
          "the endpoint must start with https:// or http://");
  check_identifier(store.bucket, "/object_store/bucket");
  check_identifier(store.region, "/object_store/region");
  require(store.credentials_file.starts_with('/'), "/object_store/credentials_file", "give an absolute path");
}

void check_previews(const PreviewRules& rules) {
  const auto place = HostPort::parse(rules.domain.value_or("localhost"), 443);
  require(place && domain_name(place->host) == place->host, "/previews/domain",
          "give a domain in lower case, such as preview.example.net, perhaps with :PORT");
  require(rules.silence >= 1s, "/previews/silence", "silence must be at least 1s");
}

void check_config(const Config& config) {
  check_network_config(config.network);
  check_sizes(config);
  check_accounts(config);
  check_time(config);
  check_host(config);
  check_previews(config.previews);
  if (config.object_store) check_object_store(*config.object_store);
}

}  // namespace

Config parse_config(const std::string& name, const std::string& text) {
  const YamlFile file(name, text);
  auto config = file.as<Config>();
  config.default_class = lower_case(config.default_class);
  config.plan = lower_case(config.plan);
  for (auto& entry : config.accounts) entry.second.plan = lower_case(entry.second.plan);
  try {
    check_config(config);
  } catch (const Error& error) {
    throw file.located(error);
  }
  return config;
}

Config load_config(const std::string& home) {
  const auto path = home + "/config.yaml";
  return parse_config(path, read_file_if_present(path).value_or(""));
}

}  // namespace sandglass
