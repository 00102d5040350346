#include "supervisor/policy/failures.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/text.hpp"
#include "supervisor/net/address.hpp"

namespace sandglass {
namespace {

constexpr std::uint32_t boot_attempts = 2;
constexpr auto npos = std::string_view::npos;

bool is_loopback(std::string_view host) {
  const auto address = Address::parse(host);
  return address ? special_kind(*address) == "loopback" : host == "localhost";
}

bool has_letter(std::string_view text) { return text.find_first_of("abcdefghijklmnopqrstuvwxyz") != npos; }

// The host in a URL, "user@host:port", an address or a domain name. It errs towards finding one: "main.py" is a domain.
std::optional<std::string_view> host_in(std::string_view word, bool expects_host) {
  const auto scheme = word.find("://");
  if (scheme != npos) word.remove_prefix(scheme + 3);
  word = word.substr(0, word.find_first_of("/?#"));
  word.remove_prefix(word.rfind('@') + 1);
  if (word.starts_with('[')) return word.substr(1, word.find(']') - 1);
  if (Address::parse(word)) return word;
  const auto host = word.substr(0, word.find(':'));
  const bool has_port = host != word && parse_integer<std::uint16_t>(word.substr(host.size() + 1));
  const bool is_domain = host.find('.') != npos && has_letter(host.substr(host.rfind('.')));
  const bool is_host =
      scheme != npos || is_domain || Address::parse(host) || (has_letter(host) && (has_port || expects_host));
  return is_host && !host.empty() ? std::optional(host) : std::nullopt;
}

bool has_outside_address(const std::string& name, const std::string& value) {
  const auto lowered = lower_case(name);
  const bool expects_host = std::ranges::any_of(std::array{"host", "hostname", "addr", "address", "server"},
                                                [&](const char* ending) { return lowered.ends_with(ending); });
  auto text = lower_case(value);
  std::ranges::replace_if(
      text, [](char letter) { return std::string_view("\t\r\n,;=&\"'").find(letter) != npos; }, ' ');
  return std::ranges::any_of(split(text, ' '), [&](std::string_view word) {
    const auto host = host_in(word, expects_host);
    return host && !is_loopback(*host);
  });
}

std::optional<std::string> doubt_about_variable(const std::string& name, const std::string& value,
                                                const Config& config) {
  if (!secret_like_values({{name, value}}).empty()) return doubt_about_secret(name, config);
  if (has_outside_address(name, value))
    return fmt::format("its variable {} may hold an address that is not loopback", name);
  return std::nullopt;
}

}  // namespace

std::optional<Duration> boot_retry_delay(std::uint32_t attempts, bool vm_was_created, const TimeRules& rules) {
  if (attempts >= boot_attempts) return std::nullopt;
  return vm_was_created ? 0s : rules.create_retry;
}

bool vanished(const Progression& progress) {
  return progress.ready_at && progress.fault == Fault::platform && progress.reason != SandboxEnd::lease_lost;
}

bool is_lost_run(const Progression& progress) {
  const bool fell_silent = progress.reason == SandboxEnd::vm_lost || progress.reason == SandboxEnd::lease_lost;
  return !progress.steps.empty() && progress.ready_at && (fell_silent || vanished(progress));
}

std::optional<std::string> doubt_about_secret(const std::string& name, const Config& config) {
  if (std::ranges::count(config.model_keys, name) > 0) return std::nullopt;
  return fmt::format("its secret {} is not a model key", name);
}

std::vector<std::string> doubts_about(const SandboxSpec& spec, const Config& config) {
  std::vector<std::string> doubts;
  const auto note = [&](const std::optional<std::string>& doubt) {
    if (doubt) doubts.push_back(*doubt);
  };
  for (const auto& secret : spec.secrets) note(doubt_about_secret(secret.name, config));
  for (const auto* env : environments_of(spec)) {
    for (const auto& [name, value] : *env) note(doubt_about_variable(name, value, config));
  }
  return doubts;
}

Loss judge_loss(const Evidence& evidence) {
  Loss loss{evidence.run ? evidence.run->doubts : std::vector<std::string>{"its stored run file cannot be read"}};
  if (!evidence.reached_outside) loss.doubts.emplace_back("the record of its connections cannot be read");
  if (evidence.reached_outside == true) {
    loss.doubts.emplace_back("after its set-up it had a connection to something other than the model hosts");
  }
  if (loss.doubts.empty()) loss.acknowledged_by = "sandglass";
  return loss;
}

std::vector<std::string> grounds_to_acknowledge(const StoredRun& run) {
  std::vector<std::string> names;
  names.reserve(run.spec.secrets.size());
  for (const auto& secret : run.spec.secrets) names.push_back(secret.name);
  return {"its stored run file is readable",
          names.empty() ? "it requested no secret" : "its only secrets are model keys: " + join(names, ", "),
          "every address in its environment is loopback",
          "after its set-up it had no connection to anything but the model hosts"};
}

void check_start_after_loss(const std::string& lost, const Principal& who, bool confirmed) {
  if (confirmed && !who.project) return;
  const char* other_way = who.project ? " with the account's key" : ", or start this one anyway with --confirm";
  throw Error(Code::lost_run_unacknowledged,
              fmt::format("the project's run {0} was lost, and may have changed something outside its VM; look at it "
                          "and run `sandglass ack {0}`{1}",
                          lost, other_way),
              who.project ? "" : "/confirm");
}

}  // namespace sandglass
