#include "supervisor/service/saved_vms.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/archive/walk.hpp"
#include "common/base/files.hpp"

namespace sandglass {
namespace {

constexpr const char* unflushed_file = "/unflushed";

std::string boot_id() { return read_file("/proc/sys/kernel/random/boot_id"); }

std::string pin_path(const Home& home, const std::string& name) { return home.images_path + "/pins/" + name; }

}  // namespace

SavedVm read_saved_vm(const std::string& folder) {
  if (read_file_if_present(folder + unflushed_file).value_or(boot_id()) != boot_id())
    throw Error(Code::unavailable, "the host restarted before this fork had started; fork again");
  auto saved = decode<SavedVm>(read_file(folder + "/" + saved_manifest, 1_GiB));
  if (saved.version > saved_vm_version) throw Error(Code::conflict, "a newer version of Sandglass saved this VM");
  if (!file_exists(folder + "/" + state_file)) saved.memory = SavedMemory::none;
  return saved;
}

void link_saved_vm(const std::string& from, const std::string& to, SavedParts parts) {
  const Fd source = open_file(from, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
  make_directories(to);
  walk_tree(source.get(), [&](const TreeEntry& entry) {
    const auto target = to + "/" + entry.path;
    const bool is_memory = entry.path == state_file || entry.path == pages_file;
    if (entry.is_directory() && parts.index) make_directories(target);
    if (entry.is_file() && (parts.memory || !is_memory))
      check(::linkat(entry.parent, entry.name.c_str(), AT_FDCWD, target.c_str(), 0), "keep", target);
    return parts.index;
  });
}

void mark_unflushed(const std::string& folder) { write_file(folder + unflushed_file, boot_id()); }

void pin(const Home& home, const std::string& name, const std::string& folder, const std::string& image_digest,
         const std::string& template_name) {
  for (const auto& [file, text] : {std::pair{"/image", image_digest}, {"/template", template_name}}) {
    ::unlink((folder + file).c_str());  // It may be a link to another folder's.
    write_file(folder + file, text + "\n");
  }
  make_directories(pin_path(home, ""));
  if (::symlink(folder.c_str(), pin_path(home, name).c_str()) != 0 && errno != EEXIST) throw_errno("pin the image");
}

void unpin(const Home& home, const std::string& name) { ::unlink(pin_path(home, name).c_str()); }

SandboxSpec spec_for_heir(SandboxSpec spec) {
  SandboxSpec heir{.project = spec.project, .location = spec.location, .timeout = spec.timeout};
  heir.network = std::move(spec.network);
  heir.bundle = std::move(spec.bundle);
  heir.labels = std::move(spec.labels);
  heir.keeping = {.idle_pause = spec.keeping.idle_pause, .pause_at_limit = spec.keeping.pause_at_limit};
  return heir;
}

void prepare_base(const Home& home, const SandboxRecord& sandbox, bool with_memory, Orders& orders) {
  const auto base = orders.directory + "/" + base_folder;
  const auto origin = home.directory_of(sandbox.id) + origin_folder;
  remove_tree(base);
  make_directories(base);
  if (sandbox.from || sandbox.progress.paused_at) start_from(origin, home.images_path, with_memory, orders);
  if (sandbox.progress.paused_at) orders.spec = spec_for_heir(orders.heritage->spec);
  pin(home, sandbox.id + "-vm", base, sandbox.image_digest, orders.boot.template_name());
}

void start_from(const std::string& origin, const std::string& images_directory, bool with_memory, Orders& orders) {
  auto saved = read_saved_vm(origin);
  auto& plan = orders.boot;
  const bool same_template = saved.template_name == plan.template_name();
  const bool has_memory = with_memory && saved.memory != SavedMemory::none;
  plan.layers = saved.layers;
  plan.over_template = saved.over_template && same_template;
  if (saved.over_template && !same_template)
    plan.foreign_template = fmt::format("{}/templates/{}", images_directory, saved.template_name);
  plan.saved_memory = has_memory && same_template && encode(saved.size) == encode(plan.machine.size);
  if (saved.needs_memory && !plan.saved_memory)
    throw Error(Code::unavailable, "QEMU or the kernel changed before this fork had started; fork again");
  if (plan.saved_memory) {
    plan.start = saved.memory == SavedMemory::whole ? Start::migrate : Start::restore;
  } else if (plan.start == Start::restore) {
    plan.start = Start::reboot;
  }
  if (has_memory && !plan.saved_memory) {
    orders.notice =
        "the saved memory is for another size, QEMU, kernel or processor, so the disk was booted and no process goes "
        "on";
  }
  orders.heritage = std::move(saved.heritage);
  link_saved_vm(origin, orders.directory + "/" + base_folder, {.memory = plan.saved_memory});
}

}  // namespace sandglass
