// The files that a VM is made of.
#pragma once

#include <map>

#include "common/base/fd.hpp"
#include "supervisor/vm/machine.hpp"

namespace sandglass {

// In a keeper's folder: the files of the saved VM that it starts from, and the layers that its disk gains.
constexpr const char* base_folder = "base";
// In a template's folder, and in a saved VM's.
constexpr const char* state_file = "state";
constexpr const char* pages_file = "pages";
std::string layer_file(std::size_t number);

struct MachineFiles {
  std::map<int, Fd> slots;  // What QEMU gets.
  std::string blank;        // An overlay with nothing in it.
  Fd pages;
  Fd foreign_disk;

  const Fd& at(int number) const { return slots.at(number); }
  std::size_t layers() const { return std::distance(slots.lower_bound(slot::first_layer), slots.end()); }
};

struct BootPlan {
  Machine machine;
  Start start = Start::cold;
  std::string kernel;
  std::string initramfs;
  std::string root;
  std::string template_directory;  // Whose memory it maps.
  bool over_template = true;       // That template's disk, if there is one, lies on the root.
  // Of a saved VM, whose files are in `base_folder`.
  std::optional<std::string> foreign_template;  // Another's disk does instead, and becomes a layer like the rest.
  std::uint32_t layers = 0;
  bool saved_memory = false;
  bool jailed = true;

  std::string template_name() const { return template_directory.substr(template_directory.rfind('/') + 1); }
  bool has_template_disk() const { return over_template && !template_directory.empty(); }

  void fields(auto& field) {
    field("machine", machine);
    field("start", start);
    field("kernel", kernel);
    field("initramfs", initramfs);
    field("root", root);
    field("template_directory", template_directory);
    field("over_template", over_template);
    field("foreign_template", foreign_template);
    field("layers", layers);
    field("saved_memory", saved_memory);
    field("jailed", jailed);
  }
};

// Opens what exists already, which may need the privileges that the keeper is about to give up.
MachineFiles open_machine_files(const BootPlan& plan);
// Adds what this VM writes: a template's files in `directory`, or else a disk that has no name, so that the kernel
// frees it however the VM ends.
void add_own_files(MachineFiles& files, const BootPlan& plan, int directory);
Fd new_overlay(int directory, std::string_view blank);

}  // namespace sandglass
