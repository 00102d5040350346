// Preloaded, it adds to the wall clock the seconds that are in the file $CLOCK_SHIFT at that moment. Unlike libfaketime
// it opens the file once, so it goes on working in a keeper that has given up its privileges.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <ctime>

namespace {

const std::atomic<std::int64_t>* map_shift() noexcept {
  const char* path = std::getenv("CLOCK_SHIFT");
  if (path == nullptr) std::abort();
  const int file = ::open(path, O_RDONLY | O_CLOEXEC);
  const void* shared = ::mmap(nullptr, sizeof(std::int64_t), PROT_READ, MAP_SHARED, file, 0);
  if (shared == MAP_FAILED) std::abort();
  ::close(file);
  ::unsetenv("LD_PRELOAD");  // A child that has no privileges could not load it.
  return static_cast<const std::atomic<std::int64_t>*>(shared);
}

const auto* const shift = map_shift();

}  // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's names are reserved.
extern "C" [[gnu::visibility("default")]] int clock_gettime(clockid_t clock, timespec* time) noexcept {
  const auto result = static_cast<int>(::syscall(SYS_clock_gettime, clock, time));
  if (result == 0 && clock == CLOCK_REALTIME && shift != nullptr) time->tv_sec += *shift;
  return result;
}
