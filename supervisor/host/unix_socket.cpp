#include "supervisor/host/unix_socket.hpp"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/base/error.hpp"

namespace sandglass {
namespace {

sockaddr_un address_in(const Fd& folder, const std::string& name) {
  sockaddr_un address{.sun_family = AF_UNIX};
  (path_of(folder.get()) + "/" + name).copy(address.sun_path, sizeof address.sun_path - 1);
  return address;
}

Fd new_socket() { return Fd(check(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), "make a socket")); }

}  // namespace

Fd listen_unix(const std::string& directory, const std::string& name) {
  const Fd folder = open_file(directory, O_PATH | O_DIRECTORY);
  const auto address = address_in(folder, name);
  const auto path = directory + "/" + name;
  Fd listener = new_socket();
  ::unlinkat(folder.get(), name.c_str(), 0);
  check(::fchmod(listener.get(), 0600), "protect", path);  // The file that bind makes takes this mode.
  check(::bind(listener.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), "listen on", path);
  check(::listen(listener.get(), SOMAXCONN), "listen on", path);
  return listener;
}

Fd connect_unix(const std::string& directory, const std::string& name) {
  const Fd folder = open_if_present(directory, O_PATH | O_DIRECTORY);
  if (!folder) return {};
  const auto address = address_in(folder, name);
  Fd connection = new_socket();
  const auto* generic = reinterpret_cast<const sockaddr*>(&address);
  if (TEMP_FAILURE_RETRY(::connect(connection.get(), generic, sizeof address)) == 0) return connection;
  if (errno != ENOENT && errno != ECONNREFUSED) throw_errno("connect to", directory + "/" + name);
  return {};
}

}  // namespace sandglass
