#include "common/base/fd.hpp"

#include <linux/openat2.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "common/base/error.hpp"

namespace sandglass {
namespace {

// Whether a failed call is worth repeating. Standard streams may have been made non-blocking by another process.
bool wait_to_retry(int fd, short event) {
  if (errno == EINTR) return true;
  if (errno != EAGAIN || (::fcntl(fd, F_GETFL) & O_NONBLOCK) == 0) return false;
  pollfd wanted{.fd = fd, .events = event};
  ::poll(&wanted, 1, -1);
  return true;
}

}  // namespace

void Fd::reset(int number) {
  if (number_ >= 0) ::close(number_);
  number_ = number;
}

Pipe make_pipe() {
  std::array<int, 2> ends{};
  check(::pipe2(ends.data(), O_CLOEXEC), "make a pipe");
  return {Fd(ends[0]), Fd(ends[1])};
}

std::pair<Fd, Fd> make_socket_pair() {
  std::array<int, 2> ends{};
  check(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "make a socket pair");
  return {Fd(ends[0]), Fd(ends[1])};
}

Fd make_memory_file(std::string_view content) {
  Fd file(check(::memfd_create("sandglass", MFD_CLOEXEC), "make a file in memory"));
  write_all(file.get(), content);
  ::lseek(file.get(), 0, SEEK_SET);
  return file;
}

Fd duplicate(int fd) { return Fd(check(::fcntl(fd, F_DUPFD_CLOEXEC, 3), "duplicate a descriptor")); }

void set_nonblocking(int fd) { check(::fcntl(fd, F_SETFL, O_NONBLOCK), "make a descriptor non-blocking"); }

Fd open_file(const std::string& path, int flags, mode_t mode, int directory) {
  return Fd(check(::openat(directory, path.c_str(), flags | O_CLOEXEC, mode), "open", path));
}

Fd open_if_present(const std::string& path, int flags, int directory) {
  Fd fd(::openat(directory, path.c_str(), flags | O_CLOEXEC));
  if (!fd && errno != ENOENT) throw_errno("open", path);
  return fd;
}

Fd open_beneath(int directory, const std::string& path, int flags, mode_t mode) {
  open_how how{.flags = static_cast<unsigned>(flags | O_CLOEXEC),
               .mode = mode,
               .resolve = RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS};
  return Fd(static_cast<int>(::syscall(SYS_openat2, directory, path.c_str(), &how, sizeof how)));
}

std::string path_of(int fd) { return "/proc/self/fd/" + std::to_string(fd); }

std::size_t read_some(int fd, std::span<char> buffer) {
  for (;;) {
    const auto count = ::read(fd, buffer.data(), buffer.size());
    if (count >= 0) return static_cast<std::size_t>(count);
    if (!wait_to_retry(fd, POLLIN)) throw_errno("read");
  }
}

std::size_t read_fully(int fd, std::span<char> buffer) {
  std::size_t filled = 0;
  while (filled < buffer.size()) {
    const auto count = read_some(fd, buffer.subspan(filled));
    if (count == 0) break;
    filled += count;
  }
  return filled;
}

void write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const auto count = ::write(fd, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(count));
    } else if (!wait_to_retry(fd, POLLOUT)) {
      throw_errno("write");
    }
  }
}

ByteSink sink_to(int fd) {
  return [fd](std::string_view bytes) { write_all(fd, bytes); };
}

std::uint64_t read_into(int from, const ByteSink& sink, std::uint64_t limit) {
  std::array<char, 128UL * 1024> buffer;
  std::uint64_t copied = 0;
  while (copied < limit) {
    const auto count = read_some(from, {buffer.data(), std::min<std::uint64_t>(buffer.size(), limit - copied)});
    if (count == 0) break;
    sink({buffer.data(), count});
    copied += count;
  }
  return copied;
}

}  // namespace sandglass
