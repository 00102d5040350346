#include "supervisor/vm/disk_chain.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/error.hpp"

namespace sandglass {
namespace {

constexpr std::size_t longest_chain = 12;

std::uint64_t size_of(int directory, const char* name) {
  struct stat status{};
  check(::fstatat(directory, name, &status, AT_EMPTY_PATH), "measure a layer of the disk");
  return static_cast<std::uint64_t>(status.st_size);
}

}  // namespace

DiskChain::DiskChain(Monitor& monitor, const BootPlan& plan, MachineFiles& files, Fd base)
    : monitor_(monitor),
      base_(std::move(base)),
      blank_(std::move(files.blank)),
      floor_(plan.has_template_disk() ? overlay_node(0) : root_node),
      top_(std::move(files.slots.at(slot::disk))),
      top_node_(files.layers()),
      first_added_node_(top_node_ + 1),
      last_node_(top_node_) {
  const std::size_t first = plan.has_template_disk() ? 1 : 0;
  for (auto node = first; node < top_node_; ++node) add_layer(node, layer_file(node - first));
}

void DiskChain::add_layer(std::size_t node, const std::string& file) {
  layers_.push_back({node, file, size_of(base_.get(), file.c_str())});
}

// A layer that is much larger than all above it stays, so no data is copied again and again.
bool DiskChain::start_merging() {
  if (layers_.size() < longest_chain) return false;
  auto merged = size_of(top_.get(), "");
  auto& kept = layers_to_keep_ = layers_.size();
  while (kept > longest_chain / 2 || (kept > 0 && layers_[kept - 1].size <= 2 * merged)) merged += layers_[--kept].size;
  monitor_.execute("block-stream",
                   fmt::format(R"({{"job-id":"merge","device":"{}","base-node":"{}","backing-file":"layer"}})",
                               overlay_node(top_node_), kept == 0 ? floor_ : overlay_node(layers_[kept - 1].node)));
  return true;
}

void DiskChain::finish_merging() {
  for (; layers_.size() > layers_to_keep_; layers_.pop_back()) {
    const auto& layer = layers_.back();
    monitor_.execute("blockdev-del", fmt::format(R"({{"node-name":"{}"}})", overlay_node(layer.node)));
    if (layer.node >= first_added_node_) monitor_.execute("remove-fd", fmt::format(R"({{"fdset-id":{}}})", layer.node));
    ::unlinkat(base_.get(), layer.file.c_str(), 0);
  }
}

void DiskChain::freeze(const OnDone& on_done) {
  const auto file = fmt::format("frozen-{}", top_node_);
  const auto next = std::make_shared<Fd>(new_overlay(base_.get(), blank_));
  if (::linkat(AT_FDCWD, path_of(top_.get()).c_str(), base_.get(), file.c_str(), AT_SYMLINK_FOLLOW) != 0 &&
      errno != EEXIST) {
    throw_errno("keep the disk");
  }
  const auto node = ++last_node_;
  // QEMU takes the second descriptor when this overlay is frozen in its turn.
  for (const int access : {O_RDWR, O_RDONLY}) {
    monitor_.execute("add-fd", fmt::format(R"({{"fdset-id":{}}})", node),
                     open_file(path_of(next->get()), access).get());
  }
  monitor_.execute("blockdev-add",
                   fmt::format(R"({{"node-name":"{}","driver":"qcow2","backing":null,"cache":{{"no-flush":true}},)"
                               R"("file":{{"driver":"file","locking":"off","filename":"/dev/fdset/{}"}}}})",
                               overlay_node(node), node));
  monitor_.execute("blockdev-snapshot",
                   fmt::format(R"({{"node":"{}","overlay":"{}"}})", overlay_node(top_node_), overlay_node(node)));
  monitor_.then([this, file, next, node, on_done](const std::optional<std::string>& failure) {
    if (!failure) {
      ::fchmod(top_.get(), 0400);
      add_layer(std::exchange(top_node_, node), file);
      top_ = std::move(*next);
    }
    on_done(failure);
  });
}

std::uint32_t DiskChain::link_into(int folder) const {
  std::uint32_t count = 0;
  for (const auto& layer : layers_) {
    check(::linkat(base_.get(), layer.file.c_str(), folder, layer_file(count++).c_str(), 0), "keep the disk");
  }
  return count;
}

}  // namespace sandglass
