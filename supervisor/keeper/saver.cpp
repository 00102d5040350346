#include "supervisor/keeper/saver.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/files.hpp"
#include "supervisor/host/flush.hpp"
#include "supervisor/vm/changed_memory.hpp"

namespace sandglass {
namespace {

// All but .git, which would come first and use up the limits.
const std::vector<std::string> index_patterns{"[!.]*", ".[!g]*", ".g", ".g[!i]*", ".gi", ".gi[!t]*", ".git?*"};

}  // namespace

Saver::Saver(Premises& premises, Guest& guest, const Redactor& redactor, std::function<Heritage()> heritage)
    : premises_(premises),
      guest_(guest),
      redactor_(redactor),
      heritage_(std::move(heritage)),
      base_(open_file(base_folder, O_RDONLY | O_DIRECTORY, 0, premises.directory)),
      chain_(guest.qemu().monitor(), premises.orders.boot, premises.files, duplicate(base_.get())) {}

void Saver::save(SaveOrder order, const std::vector<std::string>& secrets, OnDone on_done) {
  const auto& boot = premises_.orders.boot;
  order_ = std::move(order);
  on_done_ = std::move(on_done);
  if (order_.memory == SavedMemory::changed && !maps_template(boot.start)) order_.memory = SavedMemory::whole;
  saved_ = {.memory = order_.memory,
            .size = boot.machine.size,
            .template_name = boot.template_name(),
            .over_template = boot.has_template_disk(),
            .needs_memory = order_.transient && order_.memory != SavedMemory::none};
  index_.reset();
  try {
    check(::mkdirat(base_.get(), order_.folder.c_str(), 0700), "make a folder for the VM");
    folder_ = open_file(order_.folder, O_RDONLY | O_DIRECTORY, 0, base_.get());
    if (!order_.index) {
      shorten_chain();
      return;
    }
    index_
        .emplace(guest_, BundleRequest{index_patterns, premises_.orders.config.snapshots.index}, folder_.get(),
                 redactor_)
        .collect(secrets, true, [this] { then (&Saver::shorten_chain)(index_->summary().error); });
  } catch (const Error& error) {
    finish(error.what());
  }
}

OnDone Saver::then(void (Saver::*next)()) {
  return [this, next](const std::optional<std::string>& failure) {
    try {
      failure ? finish(failure) : (this->*next)();
    } catch (const Error& error) {
      finish(error.what());
    }
  };
}

void Saver::shorten_chain() {
  if (!chain_.start_merging()) {
    quiesce();
    return;
  }
  guest_.qemu().await_job([this](const std::optional<std::string>& failure) {
    if (!failure) chain_.finish_merging();
    then (&Saver::quiesce)(failure);
  });
}

void Saver::quiesce() {
  guest_.quiesce({saved_.needs_memory ? DiskCare::none : DiskCare::freeze},
                 [this] { then (&Saver::stop)(std::nullopt); });
}

void Saver::stop() {
  is_quiet_ = true;
  saved_.heritage = heritage_();
  guest_.qemu().stop();
  chain_.freeze(then(&Saver::save_memory));
}

void Saver::save_memory() {
  auto& qemu = guest_.qemu();
  if (order_.memory == SavedMemory::none) complete();
  if (order_.memory == SavedMemory::whole) qemu.migrate(state_ = create(state_file), then(&Saver::complete));
  if (order_.memory != SavedMemory::changed) return;
  qemu.monitor().execute("xen-save-devices-state",
                         fmt::format(R"({{"filename":"{}","live":false}})", path_of(slot::devices)));
  qemu.monitor().then(then(&Saver::save_changed_memory));
}

void Saver::save_changed_memory() {
  const auto& files = premises_.files;
  const auto content = [&](int number) { return read_file(path_of(files.at(number).get())); };
  write_all(create(state_file).get(), with_devices(content(slot::state), content(slot::devices)));
  ChangedMemory(guest_.qemu_pid(), files.at(slot::memory), premises_.orders.boot.machine.size.memory)
      .save(create(pages_file));
  complete();
}

void Saver::complete() {
  saved_.layers = chain_.link_into(folder_.get());
  if (index_) (saved_.index = index_->summary())->unmatched_patterns.clear();
  write_all(create(saved_manifest).get(), encode(saved_));
  if (order_.pause) {
    flush_tree(folder_.get());
    check(::renameat(base_.get(), order_.folder.c_str(), premises_.directory, keeper_file::paused), "keep the VM");
    ::fsync(premises_.directory);
  }
  finish(std::nullopt);
}

void Saver::finish(const std::optional<std::string>& failure) {
  state_.reset();
  folder_.reset();
  saved_ = {};
  if (std::exchange(is_quiet_, false) && (failure || !order_.pause)) guest_.wake();
  if (failure) remove_tree(path_of(base_.get()) + "/" + order_.folder);
  if (const auto on_done = std::exchange(on_done_, nullptr)) on_done(failure);
}

Fd Saver::create(const char* name) const { return open_file(name, O_WRONLY | O_CREAT | O_EXCL, 0400, folder_.get()); }

}  // namespace sandglass
