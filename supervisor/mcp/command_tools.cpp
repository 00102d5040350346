#include <fmt/core.h>

#include "common/base/text.hpp"
#include "supervisor/cli/log_view.hpp"
#include "supervisor/mcp/excerpt.hpp"
#include "supervisor/mcp/tools.hpp"

namespace sandglass::mcp {
namespace {

struct PageIsFull : std::exception {};

std::string advice_on(const CommandRecord& record) {
  const auto& result = record.result.value();
  std::string text;
  if (result.reason == CommandEnd::timeout) text += " For long work, give a longer timeout or use start_job.";
  if (result.out_of_memory || result.disk_full) text += " Request a sandbox of a larger class.";
  if (record.denied) text += " A sandbox's network is fixed when it is requested; see \"allow\" of request_sandbox.";
  if (result.masked > 0) text += " Secrets in the output are shown as ***.";
  return text;
}

Answer outcome_of(const CommandRecord& record, const Excerpt& output) {
  const auto status = record.result ? fmt::format("{}.{}", describe(record), advice_on(record))
                                    : "is still running. Call wait_job again, or cancel_job.";
  return {fmt::format("Command {} {}\n{}", record.name, status, output.text(record.name)),
          record.result && !record.result->succeeded()};
}

ExecRequest request_of(const Invocation& call) {
  return {.command = {.script = call.argument("command"),
                      .user = call.argument("user").value_or(agent_user),
                      .cwd = call.argument("cwd"),
                      .env = call.argument<StringMap>("env").value_or(StringMap{}),
                      .timeout = call.argument<Duration>("timeout"),
                      .merge = true},
          .name = call.argument("name"),
          .request_id = random_id(8)};
}

std::string job_path(Invocation& call) {
  const auto name = call.argument("name").value();
  check_identifier(name, "/name");
  return call.path("/commands/" + name);
}

void visit_log(Invocation& call, std::uint64_t skip, const std::function<void(const LogEvent&)>& visit) {
  const StringMap query{{"step", call.argument("name").value()}, {"skip", std::to_string(skip)}};
  sandglass::read_log(call.api, call.sandbox().id, "/logs", query, visit);
}

Answer exec(Invocation& call) {
  auto request = request_of(call);
  request.default_timeout = usual_patience;
  const auto commands = call.path("/commands");
  const auto cancel = [&] {
    try {
      Api().call({"DELETE", commands + "/" + *request.request_id});
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the sandbox has gone, and the command with it.
    }
  };
  std::optional<std::stop_callback<decltype(cancel)>> on_cancel;
  Excerpt output;
  CommandRecord record;
  Api::persist([&] {
    call.api.call_for_frames(post(commands, request), [&](const Frame& frame) {
      if (frame.type == FrameType::open) on_cancel.emplace(call.cancelled, cancel);
      if (frame.type == FrameType::result) record = decode<CommandRecord>(frame.payload, Encoding::json);
      if (!frame.carries_data()) return;
      output.add(frame.payload);
      request.offset += frame.payload.size();
    });
  });
  return outcome_of(record, output);
}

Answer start_job(Invocation& call) {
  auto request = request_of(call);
  request.detach = true;
  const auto record = call.api.ask<CommandRecord>(post(call.path("/commands"), request));
  if (record.result && record.result->reason == CommandEnd::not_started) return outcome_of(record, {});
  return {fmt::format("Job {} has started. Call wait_job with that name for its output and its end.", record.name)};
}

Answer wait_job(Invocation& call) {
  const auto path = job_path(call);
  CommandRecord record;
  call.wait_until([&] { return (record = call.api.ask<CommandRecord>({"GET", path})).result.has_value(); });
  Excerpt output;
  visit_log(call, 0, [&](const LogEvent& event) { output.add(plain_text(event)); });
  return outcome_of(record, output);
}

Answer cancel_job(Invocation& call) {
  call.api.call({"DELETE", job_path(call)});
  return {wait_job(call).text};
}

// An offset counts only output, and not Sandglass's notes.
Answer read_log(Invocation& call) {
  auto offset = call.argument<std::uint64_t>("offset").value_or(0);
  std::string page;
  std::size_t room = excerpt_size;
  try {
    visit_log(call, offset, [&](const LogEvent& event) {
      if (!is_output(event.kind)) {
        page += plain_text(event);
        return;
      }
      const auto shown = leading_part(*event.text, room);
      page += shown;
      room -= shown.size();
      offset += shown.size();
      if (shown.size() < event.text->size()) throw PageIsFull();
    });
  } catch (const PageIsFull&) {
    return {fmt::format("{}\n[more follows; call read_log with offset {}]", page, offset)};
  }
  return {page.empty() ? "[the log has nothing from this offset]" : page};
}

std::vector<Parameter> command_parameters(const std::vector<Parameter>& more) {
  std::vector<Parameter> all{sandbox_parameter,
                             required("command", "A script for `bash -eo pipefail`. Its standard input is empty"),
                             user_parameter,
                             {"cwd", "The default is /workspace for agent, and the home folder for the others"},
                             {"env", "More environment variables", Kind::pairs}};
  all.insert(all.end(), more.begin(), more.end());
  return all;
}

}  // namespace

std::vector<ToolDefinition> command_tools() {
  const auto name = required("name", "That of the job or command");
  return {
      {"exec",
       "Run a command in a sandbox, and give how it ended and its output. Files last between commands; the working "
       "directory and variables do not. Of long output you get the start and the end.",
       exec, command_parameters({{"timeout", "When it is stopped, such as 20s. The default is 45s"}})},
      {"start_job", "Start a long command or a server in a sandbox, and return at once.", start_job,
       command_parameters({{"name", "A name not yet used in this sandbox"}, {"timeout", "The default is none"}})},
      {"wait_job",
       "Wait for a job to end, and give its state and its output so far.",
       wait_job,
       {sandbox_parameter, name, wait_parameter},
       true},
      {"cancel_job", "Stop a job with all its processes.", cancel_job, {sandbox_parameter, name}},
      {"read_log",
       "Read the output of a job or command, 16 KB at a time, even after its sandbox has ended.",
       read_log,
       {sandbox_parameter, name, {"offset", "The byte to start at", Kind::number}},
       true},
  };
}

}  // namespace sandglass::mcp
