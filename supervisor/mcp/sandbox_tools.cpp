#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "common/archive/tar_writer.hpp"
#include "common/base/text.hpp"
#include "supervisor/client/ignore.hpp"
#include "supervisor/image/lifecycle.hpp"
#include "supervisor/mcp/tools.hpp"
#include "supervisor/policy/sizes.hpp"
#include "supervisor/spec/snapshot.hpp"
#include "supervisor/spec/team.hpp"

namespace sandglass::mcp {
namespace {

// A model may forget to release one.
constexpr Duration usual_time_limit = 30min;

std::string network_of(const NetworkPolicy& policy) {
  if (policy.reach == Reach::internet) return "the internet on ports 443 and 80";
  return policy.allow.empty() ? "none" : "only " + join(policy.allow, ", ");
}

std::string summary_of(const SandboxRecord& record) {
  const auto& progress = record.progress;
  auto text = fmt::format("Sandbox {} is {}. Image {}, class {} ({}). Network: {}.", record.id, name_of(progress.state),
                          record.image, record.size_class, describe(record.size), network_of(progress.network));
  if (record.ended())
    return text + fmt::format(" Reason: {}; {}.", name_of(*progress.reason), progress.message.value_or(""));
  if (record.waiting) text += " It is " + *record.waiting + ".";
  if (progress.state < SandboxState::running) return text + " Call get_sandbox to wait for it.";
  if (progress.ends_at) {
    const auto left = std::chrono::round<std::chrono::seconds>(std::max(*progress.ends_at - wall_now(), 0ms));
    text += fmt::format(" It is destroyed in {}, unless extended.", to_text(left));
  }
  if (const auto& usage = record.activity.usage) {
    text += fmt::format(" In use: {:.0f}% of the CPU, {} of memory, {} of disk.", usage->cpu_percent,
                        to_text(usage->memory_used), to_text(usage->disk_used));
  }
  return text;
}

std::vector<SandboxRecord> once_started(Invocation& call, std::vector<SandboxRecord> records) {
  const auto has_started = [](const SandboxRecord& record) { return record.progress.state >= SandboxState::running; };
  call.wait_until([&] {
    for (auto& record : records) record = call.api.sandbox(record.id);
    return std::ranges::all_of(records, has_started);
  });
  return records;
}

Answer options(Invocation& call) {
  const auto limits = call.api.ask<Limits>({"GET", "/v1/limits"});
  std::string text = "Classes:\n";
  for (const auto& each : limits.classes) {
    text += fmt::format("- {}{}: {}; {}{}\n", each.name, each.name == limits.default_class ? " (default)" : "",
                        describe(each.size),
                        each.price ? fmt::format("{:g} {} an hour", *each.price, limits.currency) : "no price is set",
                        each.why_not ? "; not available: " + *each.why_not : "");
  }
  std::set<std::string> images;
  for (const auto& each : call.api.ask<std::vector<ImageStatus>>({"GET", "/v1/images"})) {
    if (each.standing == Standing::current) images.insert(each.image.name);
  }
  text += "Images: " + (images.empty() ? "none; the user must run `sandglass image build base`"
                                       : join(std::vector(images.begin(), images.end()), ", "));
  const auto& policy = limits.policy;
  text += "\nLongest timeout: " + to_text(policy.longest_run);
  if (policy.longest_exec) text += "\nLongest command: " + to_text(*policy.longest_exec);
  if (policy.concurrent) text += fmt::format("\nSandboxes at once: {}; further ones wait", *policy.concurrent);
  if (policy.monthly_hours)
    text += fmt::format("\nHours this month: {:.2f} of {:g}", limits.spent.hours_this_month, *policy.monthly_hours);
  if (policy.daily_spend)
    text += fmt::format("\nSpent today: {:.2f} of {:g} {}", limits.spent.today, *policy.daily_spend, limits.currency);
  if (!policy.allow_root) text += "\nThe user root is not allowed";
  return {text};
}

void upload(Api& api, const std::string& id, const Fd& folder) {
  try {
    IgnoreRules rules(folder.get());
    const auto is_wanted = [&](const TreeEntry& entry) { return !rules.ignores(entry.path, entry.is_directory()); };
    api.call({.method = "PUT", .path = sandbox_path(id, "/source"), .produce_body = [&](const ByteSink& sink) {
                pack_tree(folder.get(), sink, is_wanted);
              }});
  } catch (const Error&) {
    api.call({"DELETE", sandbox_path(id)});
    throw;
  }
}

Answer request(Invocation& call) {
  const auto copy = call.argument("copy");
  const Fd source = copy ? call.grant.folder.open(*copy) : Fd();
  const auto longest = call.api.ask<Limits>({"GET", "/v1/limits"}).policy.longest_run;
  CreateRequest order{.request_id = random_id(26)};
  auto& spec = order.spec;
  spec.project = call.grant.project;
  spec.image = call.argument("image").value_or(spec.image);
  if (const auto name = call.argument("class")) spec.size = SizeRequest{name};
  spec.timeout = call.argument<Duration>("timeout").value_or(std::min(usual_time_limit, longest));
  spec.env = call.argument<StringMap>("env").value_or(StringMap{});
  spec.source.upload = copy.has_value();
  if (const auto allow = call.argument<std::vector<std::string>>("allow")) {
    spec.network = {allow->empty() ? Reach::none : Reach::listed, *allow};
  }
  call.argument<Duration>("wait");  // If it is wrong, that must come out before there is a sandbox.
  auto create = post("/v1/sandboxes", order);
  create.query["wait"] = "queued";
  const auto created = call.api.ask<SandboxRecord>(create);
  if (source) upload(call.api, created.id, source);
  const auto record = once_started(call, {created}).front();
  if (call.cancelled.stop_requested()) call.api.call({"DELETE", sandbox_path(record.id)});
  return {summary_of(record), record.ended()};
}

Answer get(Invocation& call) {
  if (call.argument("sandbox")) return {summary_of(once_started(call, {call.sandbox()}).front())};
  constexpr std::size_t most_listed = 50;
  std::vector<std::string> lines;
  for (const auto& record : call.api.ask<std::vector<SandboxRecord>>({"GET", "/v1/sandboxes", {{"limit", "1000"}}})) {
    if (call.may_reach(record)) lines.push_back(summary_of(record));
  }
  if (lines.empty()) return {"There is no sandbox. Start one with request_sandbox."};
  const auto more = lines.size() - std::min(lines.size(), most_listed);
  lines.resize(lines.size() - more);
  if (more > 0) lines.push_back(fmt::format("[{} older ones are left out]", more));
  return {join(lines, "\n")};
}

Answer make_forks(Invocation& call) {
  auto request = post(call.path("/forks"), ForkRequest{call.argument<std::uint32_t>("count").value_or(1)});
  request.query["wait"] = "queued";
  auto forks = decode<std::vector<SandboxRecord>>(call.api.call(request), Encoding::json);
  std::vector<std::string> lines;
  for (const auto& record : once_started(call, std::move(forks))) lines.push_back(summary_of(record));
  return {join(lines, "\n")};
}

Answer extend(Invocation& call) {
  const auto reply = call.api.call(post(call.path("/extend"), ExtendRequest{call.argument<Duration>("by").value()}));
  return {summary_of(decode<SandboxRecord>(reply, Encoding::json))};
}

Answer release(Invocation& call) { return {summary_of(call.api.ask<SandboxRecord>({"DELETE", call.path("")}))}; }

}  // namespace

std::vector<ToolDefinition> sandbox_tools() {
  return {
      {"sandbox_options",
       "List the sandbox classes with their prices, the images, and the limits and budgets in force.",
       options,
       {},
       true},
      {"request_sandbox",
       "Start a fresh Linux VM in which untrusted code can run. It is metered until it is released or its time is up.",
       request,
       {{"image", "The default is base: Debian with git, Python and a C compiler"},
        {"class", "Its size; see sandbox_options"},
        {"timeout", "When it is destroyed, such as 10m or 1h. The default is 30m"},
        {"copy", "A folder of the host to copy to /workspace, such as \".\", less what .gitignore names"},
        {"allow", "The only domains that it may reach, such as *.npmjs.org. Empty for no network; left out for all",
         Kind::texts},
        {"env", "Environment variables for every command", Kind::pairs},
        wait_parameter}},
      {"get_sandbox",
       "Describe a sandbox, waiting for it if it has yet to start. Without an id, list those that live.",
       get,
       {{"sandbox", "The sandbox's id"}, wait_parameter},
       true},
      {"fork_sandbox",
       "Make copies of a sandbox as it is now, with its files and processes, to try things apart. Release each when "
       "done.",
       make_forks,
       {sandbox_parameter, {"count", "From 1, the default, to 16", Kind::number}}},
      {"extend_sandbox", "Give a sandbox more time.", extend, {sandbox_parameter, required("by", "Such as 15m")}},
      {"release_sandbox",
       "Destroy a sandbox with all its files. Pull what you need first.",
       release,
       {sandbox_parameter}},
  };
}

}  // namespace sandglass::mcp
