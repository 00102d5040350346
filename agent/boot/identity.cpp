#include "agent/boot/identity.hpp"

#include <fmt/core.h>
#include <linux/random.h>
#include <sys/ioctl.h>
#include <sys/time.h>
#include <unistd.h>

#include "agent/boot/init.hpp"
#include "common/base/files.hpp"
#include "common/base/text.hpp"
#include "common/wire/messages.hpp"

namespace sandglass {
namespace {

std::string run_file(const char* name) { return fmt::format("{}/{}", run_directory, name); }

void reseed(const std::string& entropy) {
  const Fd random = open_file("/dev/urandom", O_WRONLY);
  struct {
    int bits;
    int size;
    std::array<char, 64> bytes;
  } pool{};
  pool.size = static_cast<int>(entropy.copy(pool.bytes.data(), pool.bytes.size()));
  pool.bits = pool.size * 8;
  check(::ioctl(random.get(), RNDADDENTROPY, &pool), "add entropy");
  check(::ioctl(random.get(), RNDRESEEDCRNG), "reseed the random generator");
}

void set_names(const std::string& hostname) {
  check(::sethostname(hostname.data(), hostname.size()), "set the host name");
  write_file(run_file("hostname"), hostname + "\n", 0644);
  write_file(run_file("hosts"), fmt::format("127.0.0.1 localhost\n::1 localhost\n127.0.1.1 {}\n", hostname), 0644);
  write_file(run_file("machine-id"), to_hex(random_bytes(16)) + "\n", 0444);
  write_file(run_file("boot_id"), read_file("/proc/sys/kernel/random/uuid"), 0444);
}

}  // namespace

void prepare_identity() {
  make_directories("/etc", 0755);
  for (const char* name : {"hostname", "hosts", "machine-id"}) {
    const auto link = std::string("/etc/") + name;
    ::unlink(link.c_str());
    check(::symlink(run_file(name).c_str(), link.c_str()), "make", link);
  }
  write_file(run_file("boot_id"), "", 0444);
  cover_boot_id();
}

// The kernel chooses its boot id once, and a template may have asked for it.
void cover_boot_id() { bind_mount(run_file("boot_id").c_str(), "/proc/sys/kernel/random/boot_id"); }

void set_clock(std::int64_t unix_microseconds) {
  const timeval now{unix_microseconds / 1'000'000, unix_microseconds % 1'000'000};
  check(::settimeofday(&now, nullptr), "set the clock");
}

void take_identity(const Hello& hello) {
  reseed(hello.entropy);
  set_clock(hello.unix_microseconds);
  if (read_file_if_present(run_file("hostname")) != hello.hostname + "\n") set_names(hello.hostname);
}

}  // namespace sandglass
