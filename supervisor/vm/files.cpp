#include "supervisor/vm/files.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/files.hpp"
#include "common/wire/mailbox.hpp"
#include "supervisor/host/process.hpp"

namespace sandglass {
namespace {

// A template's folder. `blank` is an overlay with nothing in it: copying it is much quicker than running qemu-img.
constexpr const char* memory_file = "memory";
constexpr const char* disk_file = "disk.qcow2";
constexpr const char* blank_file = "blank.qcow2";

std::string blank_overlay(ByteSize size) {
  const Fd file = make_memory_file("");
  Process qemu_img({.argv = {"qemu-img", "create", "-q", "-f", "qcow2", path_of(3), std::to_string(size.bytes)},
                    .descriptors = {{STDERR_FILENO, STDERR_FILENO}, {3, file.get()}}});
  if (qemu_img.wait() != 0) throw Error(Code::internal, "qemu-img could not make the VM's disk");
  return read_file(path_of(file.get()));
}

void push_layer(MachineFiles& files, Fd layer) {
  const int number = slot::first_layer + static_cast<int>(files.layers());
  files.slots[number] = std::move(layer);
}

void add_saved_files(MachineFiles& files, const BootPlan& plan, int base) {
  auto layers = plan.layers;
  if (files.foreign_disk) {
    for (auto number = layers++; number > 0; --number) {
      check(::renameat(base, layer_file(number - 1).c_str(), base, layer_file(number).c_str()), "take over the disk");
    }
    read_into(files.foreign_disk.get(),
              sink_to(open_file(layer_file(0), O_WRONLY | O_CREAT | O_EXCL, 0400, base).get()));
  }
  for (std::size_t number = 0; number < layers; ++number) {
    push_layer(files, open_file(layer_file(number), O_RDONLY, 0, base));
  }
  if (!plan.saved_memory) return;
  files.slots[slot::state] = open_file(state_file, O_RDONLY, 0, base);
  if (plan.start == Start::restore) files.pages = open_file(pages_file, O_RDONLY, 0, base);
}

}  // namespace

std::string layer_file(std::size_t number) { return fmt::format("disk-{}", number); }

MachineFiles open_machine_files(const BootPlan& plan) {
  MachineFiles files;
  auto& slots = files.slots;
  slots[slot::kernel] = open_file(plan.kernel, O_RDONLY);
  slots[slot::initramfs] = open_file(plan.initramfs, O_RDONLY);
  slots[slot::root] = open_file(plan.root, O_RDONLY);
  struct stat root{};
  ::fstat(slots[slot::root].get(), &root);
  if (const ByteSize size{static_cast<std::uint64_t>(root.st_size)}; size > plan.machine.size.disk) {
    throw Error(Code::resources_exceed_limit,
                fmt::format("the image takes {}, more than the class's disk", to_text(size)));
  }
  if (plan.foreign_template) files.foreign_disk = open_file(*plan.foreign_template + "/" + disk_file, O_RDONLY);
  if (plan.template_directory.empty()) return files;
  const Fd folder = open_file(plan.template_directory, O_PATH | O_DIRECTORY);
  files.blank = read_file(blank_file, 256_MiB, folder.get());
  if (plan.over_template) push_layer(files, open_file(disk_file, O_RDONLY, 0, folder.get()));
  if (!maps_template(plan.start)) return files;
  slots[slot::memory] = open_file(memory_file, O_RDONLY, 0, folder.get());
  slots[slot::state] = open_file(state_file, O_RDONLY, 0, folder.get());
  return files;
}

Fd new_overlay(int directory, std::string_view blank) {
  Fd overlay = open_file(".", O_RDWR | O_TMPFILE, 0600, directory);
  write_all(overlay.get(), blank);
  return overlay;
}

void add_own_files(MachineFiles& files, const BootPlan& plan, int directory) {
  auto& slots = files.slots;
  if (files.blank.empty()) files.blank = blank_overlay(plan.machine.size.disk);
  check(::ftruncate((slots[slot::mailbox] = make_memory_file("")).get(), mailbox_size), "size the mailbox");
  if (plan.start == Start::for_template) {
    const auto create = [&](const char* name) { return open_file(name, O_RDWR | O_CREAT | O_EXCL, 0600, directory); };
    write_all(create(blank_file).get(), files.blank);
    write_all((slots[slot::disk] = create(disk_file)).get(), files.blank);
    slots[slot::memory] = create(memory_file);
    slots[slot::state] = create(state_file);
    return;
  }
  slots[slot::disk] = new_overlay(directory, files.blank);
  slots[slot::devices] = make_memory_file("");
  if (plan.layers > 0) add_saved_files(files, plan, open_file(base_folder, O_PATH, 0, directory).get());
}

}  // namespace sandglass
