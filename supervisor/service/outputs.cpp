#include "supervisor/service/outputs.hpp"

#include <fmt/core.h>

#include "common/archive/tar_writer.hpp"
#include "common/base/files.hpp"

namespace sandglass {
namespace {

using State = LiveSandbox::State;

LogEvent note(std::string text) { return {.time = wall_now(), .kind = LogKind::note, .text = std::move(text)}; }

// Until it is ready, nobody knows which attempt's log will be the one.
void follow_start(const LiveSandbox& sandbox, Caller caller, const LogSink& sink) {
  const auto has_started = [](const State& state) { return state.record.progress.state >= SandboxState::running; };
  for (std::size_t told = 0;; ++told) {
    sandbox.wait_until([&](const State& state) { return state.notices.size() > told || has_started(state); }, caller);
    const auto notices = sandbox.look([](const State& state) { return state.notices; });
    if (notices.size() == told) return;
    sink(note(notices[told]));
  }
}

}  // namespace

void follow_log(const LiveSandbox& sandbox, const LogQuery& query, SandboxState until, Caller caller,
                const LogSink& sink) {
  const auto state_now = [&] { return sandbox.look([](const State& state) { return state.record.progress.state; }); };
  if (until >= SandboxState::running && state_now() < SandboxState::running) follow_start(sandbox, caller, sink);
  LogReader reader(sandbox.attempt_directory(sandbox.record().attempts) + "/" + keeper_file::log, query);
  for (;;) {
    const auto changes = sandbox.look([](const State& state) { return state.changes; });
    const bool is_last = state_now() >= until;
    reader.read(sink);
    if (is_last || reader.step_has_ended()) return;
    caller.expect_present();
    sandbox.wait_until([&](const State& state) { return state.changes != changes; }, caller);
    caller.expect_present();  // The wait notices only when nothing changes for a while.
  }
}

void read_console(const LiveSandbox& sandbox, const LogSink& sink) {
  const auto attempts = sandbox.record().attempts;
  for (std::uint32_t attempt = 1; attempt <= attempts; ++attempt) {
    if (attempts > 1) sink(note(fmt::format("attempt {}", attempt)));
    LogReader(sandbox.attempt_directory(attempt) + "/" + keeper_file::console, {}).read(sink);
  }
}

// A file gets that name only once the keeper has checked it.
Fd open_bundle_file(const LiveSandbox& sandbox, const std::string& sha256) {
  const auto path =
      fmt::format("{}/{}/{}", sandbox.attempt_directory(sandbox.record().attempts), keeper_file::bundle, sha256);
  const bool is_digest = sha256.size() == 64 && sha256.find_first_not_of("0123456789abcdef") == std::string::npos;
  if (Fd file = is_digest ? open_if_present(path, O_RDONLY | O_NOFOLLOW) : Fd()) return file;
  throw Error(Code::not_found, "the bundle has no file with that SHA-256");
}

StoredBundle::StoredBundle(const LiveSandbox& sandbox) {
  auto record = sandbox.record();
  record.progress.keeper_pid = record.progress.qemu_pid = std::nullopt;
  directory_ = sandbox.attempt_directory(record.attempts) + "/" + keeper_file::bundle + "/";
  const auto text = read_file_if_present(directory_ + stored_manifest);
  if (!text) {
    const auto& bundle = record.progress.bundle;
    const char* usual = bundle ? "it is handed in after each step and at the end" : "none was asked for with --bundle";
    throw Error(Code::not_found, "the sandbox has no bundle: " + (bundle && bundle->error ? *bundle->error : usual));
  }
  manifest_ = decode<BundleManifest>(*text, Encoding::json);
  manifest_.run = std::move(record);
}

void StoredBundle::write_tar(const ByteSink& sink) const {
  const auto& run = *manifest_.run;
  const auto time = run.progress.ended_at.value_or(wall_now()).time_since_epoch() / 1s;
  const auto text = encode(manifest_, Encoding::pretty_json) + "\n";
  TarWriter tar(sink);
  tar.add({exported_manifest, S_IFREG | 0644, std::ssize(text), time});
  tar.write(text);
  for (const auto& file : manifest_.files) {
    if (file.sha256) {
      const mode_t mode = S_IFREG | (file.executable ? 0755 : 0644);
      tar.add_file({file.name.exact(), mode, static_cast<std::int64_t>(file.size.bytes), time},
                   open_file(directory_ + *file.sha256, O_RDONLY | O_NOFOLLOW).get());
    } else if (is_plain_relative_path(file.link_target.value_or(""))) {
      tar.add({file.name.exact(), S_IFLNK | 0777, 0, time, *file.link_target});
    }
  }
  tar.finish();
}

}  // namespace sandglass
