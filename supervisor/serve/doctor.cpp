#include "supervisor/serve/doctor.hpp"

#include <fmt/core.h>
#include <linux/close_range.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <algorithm>

#include "common/base/files.hpp"
#include "common/base/text.hpp"
#include "supervisor/host/paths.hpp"
#include "supervisor/image/builder.hpp"
#include "supervisor/service/keeper_process.hpp"
#include "supervisor/service/machines.hpp"

namespace sandglass {
namespace {

struct Finding {
  std::string check;
  std::string status;  // ok, warning or problem.
  std::string detail;

  void fields(auto& field) {
    field("check", check);
    field("status", status);
    field("detail", detail);
  }
};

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

Image base_image() {
  auto image = ImageStore(images_directory(), recipes_directory(), own_program("sandglass-agent")).find("base");
  if (!image) throw Warning("the base image is not built yet; run `sandglass image build base`");
  return *image;
}

std::string check_accelerator() {
  require_qemu();
  const auto probe = Machines(images_directory(), load_config(home_directory()), [](std::string_view /*line*/) {
                     }).probe(base_image(), true);
  if (probe.accelerator == Accelerator::kvm) return "KVM";
  throw Warning("guests are emulated, which is several times slower: " + probe.detail +
                "; for KVM, turn on (nested) virtualisation and join the group kvm");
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
      {"image tools", check_build_tools},
      {"base image", [] { return base_image().digest; }},
      {"accelerator", check_accelerator},
  };
  std::vector<Finding> findings;
  for (const auto& [name, check] : checks) {
    const auto& found = findings.emplace_back(examine(name, check));
    if (!as_json)
      write_all(STDOUT_FILENO, fmt::format("{:8} {:12} {}\n", found.status, found.check, printable(found.detail)));
  }
  if (as_json) write_all(STDOUT_FILENO, encode(findings, Encoding::pretty_json) + "\n");
  return std::ranges::count(findings, "problem", &Finding::status) > 0 ? 1 : 0;
}

}  // namespace sandglass
