#include "supervisor/host/unix_socket.hpp"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include "common/base/error.hpp"

namespace sandglass {
namespace {

sockaddr_un address_in(const Fd& folder, const std::string& name) {
  sockaddr_un address{.sun_family = AF_UNIX};
  (path_of(folder.get()) + "/" + name).copy(address.sun_path, sizeof address.sun_path - 1);
  return address;
}

struct Rights {
  static constexpr std::size_t most = 8;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(most * sizeof(int))> bytes{};
};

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

void send_with_descriptors(int socket, std::string_view bytes, std::span<const int> descriptors) {
  iovec text{const_cast<char*>(bytes.data()), bytes.size()};
  msghdr message{.msg_iov = &text, .msg_iovlen = 1};
  Rights rights;
  if (descriptors.size() > Rights::most) throw_errno("send descriptors", {}, EMSGSIZE);
  if (!descriptors.empty()) {
    message.msg_control = rights.bytes.data();
    message.msg_controllen = CMSG_SPACE(descriptors.size_bytes());
    *CMSG_FIRSTHDR(&message) = {CMSG_LEN(descriptors.size_bytes()), SOL_SOCKET, SCM_RIGHTS};
    std::memcpy(CMSG_DATA(CMSG_FIRSTHDR(&message)), descriptors.data(), descriptors.size_bytes());
  }
  ::sendmsg(socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
}

std::vector<Fd> receive_with_descriptors(int socket, std::span<char> bytes) {
  iovec text{bytes.data(), bytes.size()};
  Rights rights;
  msghdr message{
      .msg_iov = &text, .msg_iovlen = 1, .msg_control = rights.bytes.data(), .msg_controllen = rights.bytes.size()};
  const auto* header =
      TEMP_FAILURE_RETRY(::recvmsg(socket, &message, MSG_CMSG_CLOEXEC)) > 0 ? CMSG_FIRSTHDR(&message) : nullptr;
  if (header == nullptr) return {};
  std::vector<int> numbers((header->cmsg_len - CMSG_LEN(0)) / sizeof(int));
  std::memcpy(numbers.data(), CMSG_DATA(header), numbers.size() * sizeof(int));
  return {numbers.begin(), numbers.end()};
}

}  // namespace sandglass
