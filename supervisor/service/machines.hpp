// Decides how a VM starts on this host: with which accelerator, and from which template. Both answers are found by a
// boot, the first time that they are needed, and kept beside the images.
#pragma once

#include "supervisor/image/store.hpp"
#include "supervisor/keeper/protocol.hpp"

namespace sandglass {

struct Probe {
  Accelerator accelerator = Accelerator::emulation;
  std::string detail;  // Why not KVM.
  std::uint64_t tsc_khz = 0;

  void fields(auto& field) {
    field("accelerator", accelerator);
    field("detail", detail);
    field("tsc_khz", tsc_khz);
  }
};

class Machines {
 public:
  // `progress` is told of anything that takes time. Once `interrupt` is readable, a wait for a boot throws.
  Machines(std::string images_directory, Config config, Progress progress, int interrupt = -1);

  // If a template does not boot, this throws, and leaves that boot's console in `directory`.
  BootPlan plan(const Image& image, const Size& size, const std::string& directory) const;
  Probe probe(const Image& image, bool afresh) const;

 private:
  std::string probe_kvm(const Image& image, const std::string& directory) const;
  std::string template_for(const Image& image, BootPlan plan, const std::string& directory) const;
  std::optional<std::string> boot_clean(Purpose purpose, const BootPlan& plan, const std::string& directory) const;
  Fd take_turn(const std::string& path) const;
  bool await(int event, std::optional<Duration> patience) const;

  std::string images_;
  Config config_;
  Progress progress_;
  int interrupt_;
};

// Throws, naming the package, if QEMU is not installed.
void require_qemu(const std::string& architecture = host_architecture);

}  // namespace sandglass
