#include "agent/boot/systemd.hpp"

#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

#include "agent/boot/identity.hpp"
#include "agent/boot/init.hpp"
#include "common/base/error.hpp"
#include "common/base/files.hpp"
#include "common/base/text.hpp"
#include "common/wire/messages.hpp"

namespace sandglass {

bool image_has_systemd() { return file_exists(std::string(image_directory) + "/systemd") && !boots_for("probe"); }

// It needs a machine id and a boot id before the keeper has given the sandbox its own.
void become_systemd() {
  constexpr const char* program = "/lib/systemd/systemd";
  take_identity(
      {.entropy = random_bytes(32), .unix_microseconds = wall_now().time_since_epoch() / 1us, .hostname = "sandglass"});
  sigset_t none;
  sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
  check(::execl(program, program, nullptr), "run", program);
}

void start_as_service() {
  block_signals();
  ::umask(022);
  check(::prctl(PR_SET_CHILD_SUBREAPER, 1), "adopt orphans");
}

}  // namespace sandglass
