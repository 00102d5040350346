#include "supervisor/serve/doctor.hpp"

#include <fmt/core.h>
#include <linux/close_range.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <algorithm>

#include <sys/prctl.h>
#include "common/base/files.hpp"
#include "common/base/text.hpp"
#include "supervisor/host/paths.hpp"
#include "supervisor/image/builder.hpp"
#include "supervisor/service/keeper_process.hpp"
#include "supervisor/service/machines.hpp"
#include "supervisor/spec/findings.hpp"
#include "supervisor/vm/cgroup.hpp"
#include "supervisor/vm/jail.hpp"

namespace sandglass {
namespace {

// Sandglass works, but not as well as it could. Any other Error is a problem.
class Warning : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

std::string check_kernel() {
  if (::syscall(SYS_close_range, ~0U, ~0U, CLOSE_RANGE_CLOEXEC) != 0) {
    throw Error(Code::unavailable, "this kernel lacks close_range; Sandglass needs Linux 5.11 or later");
  }
  return "has the calls that Sandglass needs";
}

std::string check_programs() {
  for (const char* name : {"sandglass-keeper", "sandglass-agent"}) {
    if (!file_exists(own_program(name)))
      throw Error(Code::unavailable, own_program(name) + " is missing; run scripts/build");
  }
  require_qemu();
  return find_program(qemu_program).value();
}

std::string check_config() {
  const auto config = load_config(home_directory());
  return keeper_user(config) ? "VMs run as " + config.vm_user : "VMs run as this user";
}

std::string check_folder(const std::string& path, const char* variable) {
  try {
    make_directories(path);
    open_file(path, O_WRONLY | O_TMPFILE);
  } catch (const Error& error) {
    throw Error(Code::unavailable,
                fmt::format("{}; set {} to a folder of yours on a local filesystem", error.what(), variable));
  }
  struct statvfs space{};
  ::statvfs(path.c_str(), &space);
  const ByteSize free{space.f_bavail * space.f_frsize};
  auto detail = fmt::format("{}, {} free", path, to_text(free));
  if (free < 5_GiB) throw Warning(fmt::format("{}; free some space, or move {}", detail, variable));
  return detail;
}

std::string check_memory() {
  struct sysinfo machine{};
  ::sysinfo(&machine);
  const auto config = load_config(home_directory());
  const ByteSize total{machine.totalram * machine.mem_unit};
  const auto wanted = config.classes.at(config.default_class).size.memory;
  if (total >= wanted) return to_text(total);
  throw Warning(fmt::format("{}, less than the {} of the default class; set default_class in config.yaml",
                            to_text(total), to_text(wanted)));
}

std::string check_build_tools() {
  try {
    require_build_tools();
    return "installed";
  } catch (const Error& error) {
    throw Warning(error.what());
  }
}

std::optional<Image> base_image() {
  return ImageStore(images_directory(), recipes_directory(), own_program("sandglass-agent")).find("base");
}

std::string check_base_image() {
  if (const auto image = base_image()) return image->digest;
  throw Warning("not built yet; run `sandglass image build base`");
}

std::string check_accelerator() {
  require_qemu();
  const auto image = base_image();
  if (!image) throw Warning("not known until the base image is built");
  const auto probe =
      Machines(images_directory(), load_config(home_directory()), [](std::string_view /*line*/) {}).probe(*image, true);
  if (probe.accelerator == Accelerator::kvm) return "KVM";
  throw Warning("guests are emulated, which is several times slower: " + probe.detail +
                "; for KVM, turn on (nested) virtualisation and join the group kvm");
}

void expect_jail() {
  if (!load_config(home_directory()).jail_qemu) throw Warning("not in force: config.yaml turns jail_qemu off");
}

std::string check_landlock() {
  expect_jail();
  if (landlock_version() > 0)
    return fmt::format("QEMU reaches only its own VM's files (version {})", landlock_version());
  throw Warning(
      "not in force, so a guest that breaks into QEMU can reach other VMs' files and the templates; use Linux 5.13 or "
      "later, with landlock in its lsm= list");
}

std::string check_seccomp() {
  if (::prctl(PR_GET_SECCOMP) < 0) throw Error(Code::unavailable, "this kernel lacks seccomp, which keepers need");
  expect_jail();
  return "QEMU makes no socket, and changes no file's mode or size by its path";
}

std::string check_cgroups() {
  if (const auto cgroup = delegated_cgroup())
    return "each VM is held to its memory, CPU and process limits, beneath " + *cgroup;
  throw Warning(
      "not in force, so only QEMU holds a VM to its size; use the package's service, or set SANDGLASS_CGROUP");
}

Finding examine(const char* name, const std::function<std::string()>& check) {
  try {
    return {name, "ok", check()};
  } catch (const Warning& warning) {
    return {name, "warning", warning.what()};
  } catch (const Error& error) {
    return {name, "problem", error.what()};
  }
}

}  // namespace

int doctor(bool as_json) {
  const std::vector<std::pair<const char*, std::function<std::string()>>> checks{
      {"kernel", check_kernel},
      {"programs", check_programs},
      {"config", check_config},
      {"home", [] { return check_folder(home_directory(), "SANDGLASS_HOME"); }},
      {"images", [] { return check_folder(images_directory(), "SANDGLASS_IMAGES"); }},
      {"memory", check_memory},
      {"landlock", check_landlock},
      {"seccomp", check_seccomp},
      {"cgroups", check_cgroups},
      {"image tools", check_build_tools},
      {"base image", check_base_image},
      {"accelerator", check_accelerator},
  };
  std::vector<Finding> findings;
  for (const auto& [name, check] : checks) {
    const auto& found = findings.emplace_back(examine(name, check));
    if (!as_json) write_all(STDOUT_FILENO, found.line());
  }
  if (as_json) write_all(STDOUT_FILENO, encode(findings, Encoding::pretty_json) + "\n");
  return exit_code_of(findings);
}

}  // namespace sandglass
