#include <algorithm>
#include <map>

#include "common/base/text.hpp"
#include "supervisor/cli/api.hpp"
#include "supervisor/client/remote.hpp"
#include "supervisor/manual/manual.hpp"
#include "supervisor/spec/records.hpp"

namespace sandglass {
namespace {

using Offers = std::map<std::string, std::string>;
using Words = std::span<const std::string>;

Offers subcommands_after(std::span<const Subcommand> all, const std::string& group) {
  Offers offers;
  for (const auto& each : all) {
    if (!each.name.starts_with(group)) continue;
    const auto rest = split(each.name.substr(group.size()), ' ');
    offers.emplace(rest[0], rest.size() == 1 ? each.summary : "");
  }
  return offers;
}

// A key press starts no supervisor, waits for no network and shows no error.
Offers live_sandboxes() {
  Offers offers;
  if (is_remote()) return offers;
  try {
    const auto reply = HttpClient(connect_to_running_supervisor).call({"GET", "/v1/sandboxes"});
    for (const auto& each : decode<std::vector<SandboxRecord>>(reply, Encoding::json)) offers[each.id] = each.project;
  } catch (const std::exception&) {
    return {};
  }
  return offers;
}

Offers options_of(const Signature& signature) {
  Offers offers{{"--help", "Print this command's help"}};
  for (const auto& each : signature.parameters) {
    if (!each.is_option()) continue;
    for (const auto& name : each.names) offers[name] = each.help;
  }
  return offers;
}

Offers arguments_after(const Signature& signature, Words typed, const std::string& partial) {
  std::size_t position = 0;
  bool value_is_due = false;
  for (const auto& word : typed) {
    if (std::exchange(value_is_due, false)) continue;
    if (word == "--") return {};
    if (!word.starts_with('-')) ++position;
    value_is_due = std::ranges::any_of(signature.parameters, [&](const Parameter& each) {
      return each.is_option() && each.takes_value && std::ranges::count(each.names, word) > 0;
    });
  }
  if (value_is_due) return {};
  if (partial.starts_with('-')) return options_of(signature);
  for (const auto& each : signature.parameters) {
    if (each.is_option() || (position-- > 0 && !each.repeats)) continue;
    return each.names[0] == "ID" ? live_sandboxes() : Offers();
  }
  return {};
}

Offers offers_after(std::span<const Subcommand> all, Words typed, const std::string& partial) {
  std::string group;
  for (std::size_t count = 1; count <= typed.size(); ++count) {
    const auto name = join(typed.first(count), " ");
    const auto found = std::ranges::find(all, name, &Subcommand::name);
    if (found != all.end()) return arguments_after(signature_of(*found), typed.subspan(count), partial);
    group = name + " ";
  }
  return subcommands_after(all, group);
}

}  // namespace

std::string completions(std::span<const Subcommand> all, Words words) {
  std::string lines;
  for (const auto& [word, description] : offers_after(all, words.first(words.size() - 1), words.back())) {
    if (word.starts_with(words.back())) lines += printable(word) + "\t" + printable(description) + "\n";
  }
  return lines;
}

}  // namespace sandglass
