// Owned descriptors and blocking input and output on them. Everything here is opened with CLOEXEC and throws Error.
#pragma once

#include <fcntl.h>

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace sandglass {

class Fd {
 public:
  Fd() = default;
  explicit Fd(int number) : number_(number) {}
  Fd(Fd&& other) noexcept : number_(other.release()) {}
  Fd& operator=(Fd&& other) noexcept {
    reset(other.release());
    return *this;
  }
  ~Fd() { reset(); }

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }
  int release() { return std::exchange(number_, -1); }
  void reset(int number = -1);

 private:
  int number_ = -1;
};

// Takes the next piece of a stream of bytes, and throws if it cannot.
using ByteSink = std::function<void(std::string_view)>;

struct Pipe {
  Fd reader;
  Fd writer;
};

Pipe make_pipe();
std::pair<Fd, Fd> make_socket_pair();
// A file in memory with this content, to be read from its start.
Fd make_memory_file(std::string_view content);
Fd duplicate(int fd);
void set_nonblocking(int fd);

Fd open_file(const std::string& path, int flags, mode_t mode = 0600, int directory = AT_FDCWD);
// Like open_file, but a file that does not exist gives an empty Fd.
Fd open_if_present(const std::string& path, int flags, int directory = AT_FDCWD);
// Opens `path` without leaving `directory` or following any link. On failure the Fd is empty and errno is set.
Fd open_beneath(int directory, const std::string& path, int flags, mode_t mode = 0);
// A path that reopens `fd`, however long its real name is and whether or not it still has one.
std::string path_of(int fd);

// Returns 0 only at the end of the input.
std::size_t read_some(int fd, std::span<char> buffer);
// Fills `buffer`, or as much of it as there is before the end of the input.
std::size_t read_fully(int fd, std::span<char> buffer);
void write_all(int fd, std::string_view bytes);
// Reads until the end of the input or `limit` bytes, and returns the count.
std::uint64_t read_into(int from, const ByteSink& sink, std::uint64_t limit = UINT64_MAX);
ByteSink sink_to(int fd);

}  // namespace sandglass
