#include "supervisor/cli/api.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <thread>

#include "common/base/files.hpp"
#include "common/base/text.hpp"
#include "supervisor/cli/print.hpp"
#include "supervisor/client/remote.hpp"
#include "supervisor/host/download_settings.hpp"
#include "supervisor/host/paths.hpp"
#include "supervisor/host/process.hpp"
#include "supervisor/host/unix_socket.hpp"

namespace sandglass {
namespace {

// The supervisor outlives this command, and must not keep the secrets that were granted to it.
std::vector<std::string> supervisor_environment() {
  std::vector<std::string> entries{"SANDGLASS_HOME=" + home_directory(), "SANDGLASS_IMAGES=" + images_directory()};
  std::vector<const char*> names{"PATH", "HOME", "USER", "LOGNAME", "TMPDIR", "XDG_RUNTIME_DIR"};
  names.insert(names.end(), download_settings.begin(), download_settings.end());
  for (const char* name : names) {
    if (const char* value = std::getenv(name)) entries.push_back(std::string(name) + "=" + value);
  }
  return entries;
}

void start_supervisor(const std::string& home) {
  const Fd log = open_file(home + "/supervisor.log", O_WRONLY | O_CREAT | O_APPEND);
  auto ready = make_pipe();
  const Process supervisor({.argv = {own_program("sandglass-supervisor"), "serve", "--on-demand"},
                            .descriptors = {{STDERR_FILENO, log.get()}, {3, ready.writer.get()}},
                            .environment = supervisor_environment(),
                            .lifetime = Lifetime::independent});
  ready.writer.reset();
  std::string complaint;
  read_into(ready.reader.get(), [&](std::string_view piece) { complaint += piece; });
  if (!complaint.empty() && !connect_to_running_supervisor()) throw Error(Code::unavailable, complaint);
}

Fd connect_to_supervisor() {
  if (Fd socket = connect_to_running_supervisor()) return socket;
  if (uses_service()) throw ConnectionLost("this host's service is not running; `systemctl status sandglass` says why");
  const auto home = home_directory();
  make_directories(home);
  const auto lock_path = home + "/start.lock";
  open_file(lock_path, O_RDONLY | O_CREAT, 0600);  // Whoever can open it can hold it, and keep every start waiting.
  const Fd one_starter = lock_file(lock_path);
  if (Fd socket = connect_to_running_supervisor()) return socket;
  start_supervisor(home);
  return connect_to_running_supervisor();
}

Fd connect_to_service() {
  if (::access(service_socket, W_OK) != 0 && errno == EACCES) {
    throw Error(Code::forbidden,
                "only root and the group sandglass may use this host's service; use sudo, join that group, or set "
                "SANDGLASS_HOME for a supervisor of your own");
  }
  const std::filesystem::path path = service_socket;
  return connect_unix(path.parent_path(), path.filename());
}

}  // namespace

Fd connect_to_running_supervisor() {
  return uses_service() ? connect_to_service() : connect_unix(home_directory(), api_socket);
}

std::string sandbox_path(const std::string& id, const std::string& rest) {
  if (id.empty() || id.find('/') != std::string::npos)
    throw Error(Code::not_found, in_quotes(id) + " is not the id of a sandbox");
  return "/v1/sandboxes/" + id + rest;
}

Api::Api() : client_(remote_client().value_or(HttpClient(connect_to_supervisor))) {}

void Api::persist(const std::function<void()>& work) {
  constexpr int most_in_a_row = 20;
  for (int losses = 0;; ++losses) {
    const auto start = steady_now();
    try {
      work();
      return;
    } catch (const ConnectionLost&) {
      if (elapsed_since(start) > 1s) losses = 0;
      if (losses == most_in_a_row) throw;
      std::this_thread::sleep_for(20ms * (losses + 1));
    } catch (const Error& error) {
      if (error.code() != Code::rate_limit_exceeded) throw;
      say(std::string(error.what()) + "; waiting");
      std::this_thread::sleep_for(std::chrono::seconds(parse_integer<int>(error.subject()).value_or(60)));
    }
  }
}

SandboxRecord Api::sandbox(const std::string& id, SandboxState wait_for) {
  return ask<SandboxRecord>({"GET", sandbox_path(id), {{"wait", std::string(name_of(wait_for))}}});
}

void Api::call_for_frames(Request request, const std::function<void(const Frame&)>& receive) {
  request.headers["Accept"] = frames_type;
  ByteQueue pending;
  call(request, [&](std::string_view piece) {
    pending.append(piece);
    while (const auto frame = take_frame(pending)) {
      if (frame->type == FrameType::failure) throw decode<Failure>(frame->payload, Encoding::json).to_error();
      receive(*frame);
    }
  });
}

void Api::call_for_lines(const Request& request, const std::function<void(std::string_view)>& receive) {
  ByteQueue pending;
  call(request, [&](std::string_view piece) {
    pending.append(piece);
    for (std::size_t end = 0; (end = pending.view().find('\n')) != std::string_view::npos; pending.consume(end + 1)) {
      receive(pending.view().substr(0, end));
    }
    if (pending.size() > max_data_payload) violation("the reply has a line without end");
  });
}

}  // namespace sandglass
