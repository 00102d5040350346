#include <algorithm>

#include "supervisor/api/call.hpp"
#include "supervisor/api/routes.hpp"
#include "supervisor/service/observations.hpp"
#include "supervisor/service/outputs.hpp"

namespace sandglass {
namespace {

std::string as_frame(const LogEvent& event) { return frame_bytes(FrameType::data, encode(event)); }

std::string as_two_frames(const LogEvent& event) {
  if (!event.text) return as_frame(event);
  return frame_bytes(FrameType::open, *event.text) + as_frame({event.offset, event.time, event.step, event.kind});
}

std::string as_json_line(const LogEvent& event) { return encode(event, Encoding::json) + "\n"; }

void reply_with_events(const Call& call, std::function<void(const LogSink&)> produce) {
  std::pair form{json_lines_type, &as_json_line};
  if (call.accepts(frames_type))
    form = {frames_type, call.exchange.header(text_apart_header).empty() ? as_frame : as_two_frames};
  if (call.accepts("text/plain")) form = {"text/plain", plain_text};
  call.exchange.reply_stream(form.first, [render = form.second, produce = std::move(produce)](const ByteSink& sink) {
    produce([&](const LogEvent& event) { sink(render(event)); });
  });
}

std::shared_ptr<LiveSandbox> with_outputs(const Call& call) {
  if (!call.sandbox()->record().outputs_expired) return call.sandbox();
  throw Error(Code::outputs_expired, "the logs and the bundle have been removed for their age (retention.outputs)");
}

void logs(const Call& call) {
  const auto sandbox = with_outputs(call);
  const LogQuery query{call.exchange.query("step"), call.query<std::uint64_t>("tail"), call.query<Timestamp>("since"),
                       call.query<std::uint64_t>("offset").value_or(0), call.query<std::uint64_t>("skip").value_or(0)};
  const auto steps = sandbox->record().progress.steps;
  if (query.step && std::ranges::count(steps, *query.step, &CommandRecord::name) == 0) {
    command_receipt(sandbox, *query.step, false, call.caller());  // Throws for a name that is unknown.
  }
  const auto until =
      call.query<SandboxState>("until").value_or(call.flag("follow") ? SandboxState::ended : SandboxState::queued);
  const auto hold = call.flag("hold") ? std::make_shared<LiveSandbox::Hold>(sandbox) : nullptr;
  reply_with_events(call, [sandbox, query, until, hold, caller = call.caller()](const LogSink& sink) {
    follow_log(*sandbox, query, until, caller, sink);
  });
}

void console(const Call& call) {
  reply_with_events(call, [sandbox = with_outputs(call)](const LogSink& sink) { read_console(*sandbox, sink); });
}

void bundle(const Call& call) {
  call.exchange.reply_stream("application/x-tar", [stored = StoredBundle(*with_outputs(call))](const ByteSink& sink) {
    stored.write_tar(sink);
  });
}

void manifest(const Call& call) { call.reply(StoredBundle(*with_outputs(call)).manifest()); }

void bundle_file(const Call& call) {
  const auto content = std::make_shared<Fd>(open_bundle_file(*with_outputs(call), call.exchange.parameter("sha256")));
  call.exchange.set_header("Content-Disposition", "attachment");
  call.exchange.reply_stream("application/octet-stream",
                             [content](const ByteSink& sink) { read_into(content->get(), sink); });
}

void metrics(const Call& call) {
  auto samples = usage_history(*with_outputs(call));
  std::erase_if(samples,
                [since = call.query<Timestamp>("since")](const UsageSample& each) { return each.time <= since; });
  call.reply(samples);
}

}  // namespace

std::vector<Endpoint> output_endpoints() {
  return {
      {"GET", "/v1/sandboxes/{id}/logs", logs, {"step", "tail", "since", "offset", "skip", "follow", "until", "hold"}},
      {"GET", "/v1/sandboxes/{id}/console", console},
      {"GET", "/v1/sandboxes/{id}/bundle", bundle},
      {"GET", "/v1/sandboxes/{id}/bundle/manifest", manifest},
      {"GET", "/v1/sandboxes/{id}/bundle/files/{sha256}", bundle_file},
      {"GET", "/v1/sandboxes/{id}/metrics", metrics, {"since"}},
  };
}

}  // namespace sandglass
