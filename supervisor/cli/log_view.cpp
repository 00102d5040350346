#include "supervisor/cli/log_view.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <utility>

#include "common/base/text.hpp"
#include "supervisor/cli/print.hpp"

namespace sandglass {
namespace {

const char* blame(Fault fault) {
  switch (fault) {
    case Fault::workload:
      return " (the workload's fault)";
    case Fault::limit:
      return " (a limit)";
    case Fault::platform:
      return " (Sandglass's fault, not the workload's)";
    case Fault::none:
      break;
  }
  return "";
}

}  // namespace

void LogView::show(const LogEvent& event) {
  if (event.command && event.kind == LogKind::start) is_step_[event.command->name] = event.command->step;
  if (options_.only_steps && event.step && !is_step_[*event.step]) return;
  if (is_output(event.kind)) {
    show_output(event);
  } else if (event.command) {
    show_command(*event.command);
  } else if (event.offset > 0 && ::isatty(options_.stdout_to) == 0) {
    // A gap is marked in the output itself, where whoever reads the file will see it.
    show_output(
        {.time = event.time, .text = fmt::format("{}[sandglass: {}]\n", at_line_start_ ? "" : "\n", *event.text)});
  } else {
    end_line();
    say(*event.text);
  }
}

void LogView::show_output(const LogEvent& event) {
  const int fd = event.kind == LogKind::err ? options_.stderr_to : options_.stdout_to;
  std::string_view text = *event.text;
  std::string stamped;
  for (const auto stamp = to_text(event.time) + " "; options_.timestamps && !text.empty();) {
    const auto line = text.substr(0, std::min(text.find('\n'), text.size()) + 1);
    stamped.append(at_line_start_ ? stamp : "").append(line);
    at_line_start_ = line.ends_with('\n');
    text.remove_prefix(line.size());
  }
  screen_.write(fd, options_.timestamps ? stamped : text);
  at_line_start_ = event.text->ends_with('\n');
}

void LogView::show_command(const CommandRecord& command) {
  if (!options_.headings) return;
  end_line();
  if (!command.result) {
    say(fmt::format("{} as {}: {}", command.name, command.user, brief(command.command, 100)), Tone::heading);
    return;
  }
  const auto& result = *command.result;
  const auto masked = result.masked == 0 ? "" : fmt::format(" ({} masked)", counted(result.masked, "secret"));
  const auto time = result.reason == CommandEnd::not_started ? "" : " after " + to_text(result.wall_time);
  say(fmt::format("{} {}{}{}", command.name,
                  result.succeeded() && !result.disk_full && !result.out_of_memory ? "ok" : describe(command), time,
                  masked),
      result.succeeded() ? Tone::good : Tone::bad);
}

void read_log(Api& api, const std::string& id, const std::string& route, StringMap query,
              const std::function<void(const LogEvent&)>& visit) {
  std::uint64_t offset = 0;
  const auto read = [&] {
    if (offset > 0) {
      query.erase("tail");
      query.erase("skip");
      query["offset"] = std::to_string(offset);
    }
    std::optional<std::string> text;
    api.call_for_frames({"GET", sandbox_path(id, route), query, {{text_apart_header, "1"}}}, [&](const Frame& frame) {
      if (frame.type == FrameType::open) {
        text = frame.payload;
        return;
      }
      auto event = decode<LogEvent>(frame.payload);
      if (text) event.text = std::exchange(text, std::nullopt);
      visit(event);
      offset = std::max(offset, event.offset);
    });
  };
  route == "/logs" ? Api::persist(read) : read();
}

std::string describe(const BundleSummary& bundle) {
  auto text =
      fmt::format("{}{}, {}", bundle.partial ? "partial, " : "", counted(bundle.files, "file"), to_text(bundle.size));
  if (bundle.masked > 0) text += fmt::format("; {} masked", counted(bundle.masked, "secret"));
  static const StringMap causes{{"total_size", "over the limit on the total size"},
                                {"files", "over the limit on the number of files"},
                                {"file_size", "over the limit on a file's size"},
                                {"secret", "binary with a secret in it"},
                                {"special_file", "not a file or link"},
                                {"name", "with a name that cannot be kept"}};
  for (const auto& [cause, count] : bundle.omitted) {
    text += fmt::format("; left out {} {}", count, causes.contains(cause) ? causes.at(cause) : cause);
  }
  for (const auto& pattern : bundle.unmatched_patterns) text += "; nothing matched " + in_quotes(pattern);
  return bundle.error ? text + "; " + *bundle.error : text;
}

std::string describe(const Advice& advice) {
  return advice.applied ? fmt::format("moved up to the class {}, because {}; --class keeps a class of your choice",
                                      advice.size_class, advice.reason)
                        : fmt::format("consider --class {}, because {}", advice.size_class, advice.reason);
}

std::string describe_loss(const SandboxRecord& sandbox) {
  const auto& loss = sandbox.loss.value();
  if (loss.acknowledged_by) return "the lost run was acknowledged by " + *loss.acknowledged_by;
  return fmt::format(
      "the lost run may have changed something outside its VM ({}); the project's runs wait for `sandglass ack {}`",
      join(loss.doubts, "; "), sandbox.id);
}

void say_verdict(const SandboxRecord& sandbox) {
  const auto& progress = sandbox.progress;
  const bool partial = progress.bundle && progress.bundle->partial;
  if (progress.bundle) say("bundle: " + describe(*progress.bundle), partial ? Tone::bad : Tone::plain);
  auto line = fmt::format("{} {} after {}{}", sandbox.id, name_of(progress.reason.value()),
                          to_text(std::max(progress.ended_at.value() - sandbox.created_at, 0ms)),
                          partial ? ", with a partial bundle" : "");
  if (progress.reason != SandboxEnd::succeeded)
    line += fmt::format(": {}{}", progress.message.value_or(""), blame(progress.fault.value()));
  if (progress.reason == SandboxEnd::boot_failed) line += "; see `sandglass console " + sandbox.id + "`";
  if (sandbox.loss && !sandbox.loss->acknowledged_by) say(describe_loss(sandbox));
  say(line, progress.exit_code == 0 ? Tone::good : Tone::bad);
}

}  // namespace sandglass
