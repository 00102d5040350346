#include "supervisor/vm/files.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "supervisor/host/process.hpp"

namespace sandglass {
namespace {

// A template's folder. `blank` is an overlay with nothing in it: copying it is much quicker than running qemu-img.
constexpr const char* memory_file = "memory";
constexpr const char* state_file = "state";
constexpr const char* disk_file = "disk.qcow2";
constexpr const char* blank_file = "blank.qcow2";

void format_overlay(const Fd& file, ByteSize size) {
  Process qemu_img({.argv = {"qemu-img", "create", "-q", "-f", "qcow2", path_of(3), std::to_string(size.bytes)},
                    .descriptors = {{STDERR_FILENO, STDERR_FILENO}, {3, file.get()}}});
  if (qemu_img.wait() != 0) throw Error(Code::internal, "qemu-img could not make the VM's disk");
}

void copy_content(const Fd& from, const Fd& to) { read_into(from.get(), sink_to(to.get())); }

}  // namespace

MachineFiles open_machine_files(const BootPlan& plan) {
  MachineFiles files;
  files[slot::kernel] = open_file(plan.kernel, O_RDONLY);
  files[slot::initramfs] = open_file(plan.initramfs, O_RDONLY);
  files[slot::root] = open_file(plan.root, O_RDONLY);
  struct stat root{};
  ::fstat(files[slot::root].get(), &root);
  if (const ByteSize size{static_cast<std::uint64_t>(root.st_size)}; size > plan.machine.size.disk) {
    throw Error(Code::resources_exceed_limit,
                fmt::format("the image takes {}, more than the class's disk", to_text(size)));
  }
  if (plan.start != Start::restore) return files;
  const Fd folder = open_file(plan.template_directory, O_PATH | O_DIRECTORY);
  files[slot::memory] = open_file(memory_file, O_RDONLY, 0, folder.get());
  files[slot::state] = open_file(state_file, O_RDONLY, 0, folder.get());
  files[slot::first_layer] = open_file(disk_file, O_RDONLY, 0, folder.get());
  files[slot::disk] = open_file(blank_file, O_RDONLY, 0, folder.get());
  return files;
}

void add_own_files(MachineFiles& files, const BootPlan& plan, int directory) {
  const auto create = [&](const char* name) { return open_file(name, O_RDWR | O_CREAT | O_EXCL, 0600, directory); };
  Fd disk = plan.start == Start::for_template ? create(disk_file) : open_file(".", O_RDWR | O_TMPFILE, 0600, directory);
  if (plan.start == Start::restore) {
    copy_content(files.at(slot::disk), disk);
  } else {
    format_overlay(disk, plan.machine.size.disk);
  }
  if (plan.start == Start::for_template) {
    copy_content(disk, create(blank_file));
    files[slot::memory] = create(memory_file);
    files[slot::state] = create(state_file);
  }
  files[slot::disk] = std::move(disk);
}

}  // namespace sandglass
