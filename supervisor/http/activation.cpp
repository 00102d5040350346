#include "supervisor/http/activation.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <cstdlib>

#include "common/base/error.hpp"

namespace sandglass {
namespace {

constexpr int first_passed = 3;

int socket_option(int name) {
  int value = 0;
  socklen_t size = sizeof value;
  return ::getsockopt(first_passed, SOL_SOCKET, name, &value, &size) == 0 ? value : -1;
}

}  // namespace

Fd listener_from_systemd() {
  const char* receiver = std::getenv("LISTEN_PID");
  const char* count = std::getenv("LISTEN_FDS");
  if (receiver == nullptr || count == nullptr || receiver != std::to_string(::getpid())) return {};
  if (count != std::string_view("1") || socket_option(SO_DOMAIN) != AF_UNIX || socket_option(SO_ACCEPTCONN) != 1) {
    throw Error(Code::invalid_argument,
                "systemd must pass one listening unix socket, since its callers need no key; for TCP, use --listen");
  }
  check(::fcntl(first_passed, F_SETFD, FD_CLOEXEC), "take systemd's socket");
  return Fd(first_passed);
}

}  // namespace sandglass
