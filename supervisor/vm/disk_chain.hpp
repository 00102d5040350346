// A running VM's disk. Saving it freezes the overlay that the guest writes and starts another, so it costs nothing.
// Frozen layers never change, and saved VMs share them by hard links, so removing one harms no other.
#pragma once

#include <vector>

#include "supervisor/vm/files.hpp"
#include "supervisor/vm/monitor.hpp"

namespace sandglass {

class DiskChain {
 public:
  // `base` is the folder with the layers that the VM started from. Those that it freezes go there too.
  DiskChain(Monitor& monitor, const BootPlan& plan, MachineFiles& files, Fd base);

  // If the chain has grown long, starts a job that copies its upper layers into the top one, and returns true.
  bool start_merging();
  // That job has succeeded.
  void finish_merging();
  // The guest must be stopped.
  void freeze(const OnDone& on_done);
  // Gives the frozen layers their names in a saved VM's folder, and returns their count.
  std::uint32_t link_into(int folder) const;

 private:
  struct Layer {
    std::size_t node;
    std::string file;
    std::uint64_t size;
  };

  void add_layer(std::size_t node, const std::string& file);

  Monitor& monitor_;
  Fd base_;
  std::string blank_;
  std::string floor_;  // The node beneath the layers.
  std::vector<Layer> layers_;
  Fd top_;
  std::size_t top_node_;
  std::size_t first_added_node_;
  std::size_t last_node_;
  std::size_t layers_to_keep_ = 0;
};

}  // namespace sandglass
