#include "supervisor/service/metrics.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/text.hpp"
#include "supervisor/host/journal.hpp"
#include "supervisor/service/sandboxes.hpp"

namespace sandglass {
namespace {

double in_seconds(Duration time) { return std::chrono::duration<double>(time).count(); }

class Exposition {
 public:
  void begin(const char* name, const char* type, const char* help) {
    name_ = std::string("sandglass_") + name;
    text_ += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name_, help, type);
  }
  // JSON escapes a printable text as a label needs it.
  void add(auto value, const StringMap& labels = {}, const char* suffix = "") {
    std::vector<std::string> pairs;
    for (const auto& [name, text] : labels) pairs.push_back(name + "=" + encode(printable(text), Encoding::json));
    text_ += fmt::format("{}{}{} {}\n", name_, suffix, pairs.empty() ? "" : "{" + join(pairs, ",") + "}", value);
  }
  void gauge(const char* name, const char* help, auto value) {
    begin(name, "gauge", help);
    add(value);
  }
  const std::string& text() const { return text_; }

 private:
  std::string name_;
  std::string text_;
};

void expose_sandboxes(Exposition& out, Sandboxes& sandboxes) {
  std::map<SandboxState, int> counts;
  Duration longest_wait{};
  Duration longest_silence{};
  for (const auto& sandbox : sandboxes.live()) {
    sandbox->look([&](const LiveSandbox::State& state) {
      const auto stage = state.record.progress.state;
      ++counts[stage];
      if (stage == SandboxState::queued) {
        const auto since_submission = wall_now() - state.record.created_at;
        longest_wait =
            std::max(longest_wait, state.record.started_at ? elapsed_since(state.state_changed_at) : since_submission);
      }
      if (stage == SandboxState::running)
        longest_silence = std::max(longest_silence, elapsed_since(std::max(state.heard_at, state.state_changed_at)));
    });
  }
  out.begin("sandboxes", "gauge", "Sandboxes that have not ended.");
  for (const auto stage : {SandboxState::queued, SandboxState::booting, SandboxState::running, SandboxState::paused})
    out.add(counts[stage], {{"state", std::string(name_of(stage))}});
  out.gauge("queue_wait_seconds", "How long the oldest queued sandbox has waited.", in_seconds(longest_wait));
  out.gauge("lease_age_seconds", "The longest that a running guest has been silent.", in_seconds(longest_silence));
  out.gauge("lease_seconds", "The silence after which a guest is lost.", in_seconds(sandboxes.config()->time.lease));
}

// Every series is there from the start, or Prometheus would not see its first increase.
void expose_counters(Exposition& out, Counters::Counts counts) {
  out.begin("start_seconds", "histogram", "From leaving the queue to being ready.");
  for (std::size_t each = 0; each < Counters::start_bounds.size(); ++each)
    out.add(counts.starts_within[each], {{"le", fmt::format("{}", in_seconds(Counters::start_bounds[each]))}},
            "_bucket");
  out.add(counts.starts, {{"le", "+Inf"}}, "_bucket");
  out.add(in_seconds(counts.start_time), {}, "_sum");
  out.add(counts.starts, {}, "_count");
  out.begin("endings_total", "counter", "Sandboxes that have ended, and whose fault it was.");
  const auto reasons = names_of(SandboxEnd{});
  const auto faults = names_of(Fault{});
  for (std::size_t reason = 0; reason < reasons.size(); ++reason) {
    for (std::size_t fault = 0; fault < faults.size(); ++fault) {
      out.add(counts.endings[{static_cast<SandboxEnd>(reason), static_cast<Fault>(fault)}],
              {{"reason", std::string(reasons[reason])}, {"fault", std::string(faults[fault])}});
    }
  }
}

void expose_images(Exposition& out, const ImageStore& images) {
  out.begin("image_age_seconds", "gauge", "The age of the image that each name points at.");
  for (const auto& image : images.list()) {
    if (const auto named = images.find(image.name, image.architecture); named && named->digest == image.digest)
      out.add(in_seconds(wall_now() - image.built_at), {{"image", image.name}, {"architecture", image.architecture}});
  }
}

}  // namespace

std::string metrics_of(Home& home, Sandboxes& sandboxes) {
  Exposition out;
  expose_sandboxes(out, sandboxes);
  expose_counters(out, home.counters.counts());
  expose_images(out, home.images);
  const auto room = home.room(sandboxes.config()->host);
  out.gauge("pool_vms", "Warm VMs that wait for a sandbox.", home.pool.ready());
  out.gauge("free_memory_bytes", "The host's available memory.", room.free_memory.bytes);
  out.gauge("free_disk_bytes", "The room left on the home's disk.", room.free_disk.bytes);
  out.gauge("draining", "1 while the host takes no new work.", home.is_draining() ? 1 : 0);
  out.gauge("healthy", "1 if the health route answers 200.", health_problems(home).empty() ? 1 : 0);
  return out.text();
}

std::vector<std::string> health_problems(Home& home) {
  std::vector<std::string> problems;
  const auto rules = home.settings.current()->host;
  const auto room = home.room(rules);
  if (home.is_draining()) problems.emplace_back("draining");
  if (room.free_disk < rules.keep_free_disk) problems.emplace_back("disk_low");
  if (room.free_memory < rules.keep_free_memory) problems.emplace_back("memory_low");
  if (!or_journal("the database", [&] { home.store.list({.limit = 1}); })) problems.emplace_back("database_failing");
  return problems;
}

}  // namespace sandglass
