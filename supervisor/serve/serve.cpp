#include "supervisor/serve/serve.hpp"

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <thread>

#include "common/base/files.hpp"
#include "supervisor/api/routes.hpp"
#include "supervisor/host/paths.hpp"
#include "supervisor/host/unix_socket.hpp"
#include "supervisor/service/sandboxes.hpp"
#include "supervisor/spec/requests.hpp"

namespace sandglass {
namespace {

// One that has just stopped listening may not have exited yet.
Fd become_the_supervisor(const std::string& home) {
  for (const auto start = steady_now(); elapsed_since(start) < 5s; std::this_thread::sleep_for(5ms)) {
    if (Fd lock = try_lock_file(home + "/supervisor.lock")) return lock;
    if (connect_unix(home, api_socket)) break;
  }
  throw Error(Code::conflict, "another supervisor serves " + home + "; `sandglass shutdown` stops it");
}

void raise_descriptor_limit() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

sigset_t block_termination() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGTERM, SIGINT, SIGHUP}) sigaddset(&signals, number);
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

}  // namespace

void serve(Fd& ready) {
  const auto home = home_directory();
  const auto images = images_directory();
  const bool on_demand = static_cast<bool>(ready);
  const auto signals = block_termination();
  raise_descriptor_limit();
  ::umask(077);
  make_directories(home);
  check(::chdir("/"), "enter", "/");
  const Fd lock = become_the_supervisor(home);
  Sandboxes sandboxes(home, images);
  const Fd listener = listen_unix(home, api_socket);

  // Whatever a thread is doing can be cut short, since the next supervisor must cope with a crash anyway.
  const std::function<void()> shut_down = [&] {
    ::unlink((home + "/" + api_socket).c_str());
    ::_exit(0);
  };
  HttpServer server(api_routes(sandboxes, shut_down));
  std::thread([&] {
    const timespec interval{.tv_nsec = 200'000'000};
    for (auto busy_at = steady_now(); ::sigtimedwait(&signals, nullptr, &interval) < 0;) {
      if (!on_demand || server.connections() > 0 || sandboxes.any_live()) busy_at = steady_now();
      if (elapsed_since(busy_at) > std::max<Duration>(sandboxes.config()->idle_exit, 1s)) break;
    }
    shut_down();
  }).detach();

  if (!on_demand) std::fprintf(stderr, "sandglass: serving on %s/%s\n", home.c_str(), api_socket);
  ready.reset();
  server.serve(listener);
  ::_exit(1);
}

}  // namespace sandglass
