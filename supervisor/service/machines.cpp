#include "supervisor/service/machines.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>

#include "common/base/files.hpp"
#include "common/base/text.hpp"
#include "supervisor/host/flush.hpp"
#include "supervisor/host/sha256.hpp"
#include "supervisor/service/keeper_process.hpp"
#include "supervisor/vm/host_cpu.hpp"

namespace sandglass {
namespace {

constexpr int template_format = 1;

bool is_open_to_others(const char* device) {
  struct stat status{};
  ::stat(device, &status);
  return (status.st_mode & S_IWOTH) != 0 || (status.st_gid != 0 && (status.st_mode & S_IWGRP) != 0);
}

// Changes when a saved answer or a saved VM may no longer hold.
std::string host_fingerprint(const Config& config, Processor processor) {
  struct stat qemu{};
  ::stat(find_program(qemu_for(processor)).value_or("").c_str(), &qemu);
  utsname kernel{};
  ::uname(&kernel);
  const auto user = keeper_user(config).value_or(HostUser{::geteuid()});
  return fmt::format("{} {} {} {} {} {} {}", qemu.st_size, qemu.st_mtime, kernel.release, kernel.version, cpu_model(),
                     user.uid, ::access("/dev/kvm", R_OK | W_OK) == 0 && is_open_to_others("/dev/kvm"));
}

std::string short_digest(const std::string& text) { return sha256_of(text).substr(0, 32); }

BootPlan cold_boot(const Image& image, const Machine& machine, const Config& config) {
  return {.machine = machine,
          .kernel = image.kernel,
          .initramfs = image.initramfs,
          .root = image.root,
          .jailed = config.jail_qemu};
}

// Whoever holds the lock on `path` may use this.
std::string fresh_draft(const std::string& path) {
  auto draft = path + ".draft";
  remove_tree(draft);
  make_directories(draft);
  return draft;
}

}  // namespace

void require_qemu(const std::string& architecture) {
  const char* system = architecture == arm64 ? "qemu-system-arm" : "qemu-system-x86";
  for (const auto& [program, package] :
       {std::pair{qemu_for(processor_for(architecture)), system}, {"qemu-img", "qemu-utils"}}) {
    if (find_program(program)) continue;
    throw Error(Code::unavailable, fmt::format("QEMU's {} is not installed; install the package {}", program, package));
  }
}

Machines::Machines(std::string images_directory, Config config, Progress progress, int interrupt)
    : images_(std::move(images_directory)),
      config_(std::move(config)),
      progress_(std::move(progress)),
      interrupt_(interrupt) {}

// Returns whether `event` became readable.
bool Machines::await(int event, std::optional<Duration> patience) const {
  std::array<pollfd, 2> watched{{{event, POLLIN}, {interrupt_, POLLIN}}};
  ::poll(watched.data(), watched.size(), patience ? static_cast<int>(patience->count()) : -1);
  if (watched[1].revents != 0) throw Error(Code::sandbox_ended, "the sandbox was stopped");
  return watched[0].revents != 0;
}

Fd Machines::take_turn(const std::string& path) const {
  for (;; await(-1, 10ms)) {
    if (Fd lock = try_lock_file(path + ".lock")) return lock;
  }
}

BootPlan Machines::plan(const Image& image, const Size& size, const std::string& directory) const {
  const auto found = probe(image, false);
  auto plan = cold_boot(image,
                        {size, found.accelerator, found.tsc_khz, processor_for(image.architecture),
                         config_.templates ? BootFor::reuse : BootFor::sandbox},
                        config_);
  if (!config_.templates) return plan;
  plan.template_directory = template_for(image, plan, directory);
  plan.start = Start::restore;
  return plan;
}

Probe Machines::probe(const Image& image, bool afresh) const {
  const auto processor = processor_for(image.architecture);
  if (image.architecture != host_architecture) {
    return {Accelerator::emulation, "the guest is not of this host's architecture"};
  }
  if (config_.accelerator == Accelerator::kvm) return {Accelerator::kvm};
  make_directories(images_ + "/probes");
  const auto path = fmt::format("{}/probes/{}-{}", images_, name_of(config_.accelerator),
                                short_digest(host_fingerprint(config_, processor)));
  const Fd lock = take_turn(path);
  if (const auto saved = read_file_if_present(path); saved && !saved->empty() && !afresh) {
    return decode<Probe>(*saved, Encoding::json);
  }
  Probe result{Accelerator::emulation, "config.yaml asks for it", tsc_khz()};
  if (config_.accelerator == Accelerator::automatic) {
    result.detail = probe_kvm(image, fresh_draft(path));
    remove_tree(path + ".draft");
    if (result.detail.empty()) result.accelerator = Accelerator::kvm;
    if (!result.detail.empty())
      progress_("guests are emulated on this host, which is several times slower: " + result.detail);
  }
  replace_file(path, encode(result, Encoding::json));
  return result;
}

// Says what is wrong, or nothing.
std::string Machines::probe_kvm(const Image& image, const std::string& directory) const {
  if (::access("/dev/kvm", F_OK) != 0) return "there is no /dev/kvm";
  if (::access("/dev/kvm", R_OK | W_OK) != 0) return "this user may not open /dev/kvm";
  if (keeper_user(config_) && !is_open_to_others("/dev/kvm"))
    return "only root may open /dev/kvm, and VMs never run as root";
  progress_("trying KVM, once for this host");
  const Size size{2, 1_GiB, std::max(30_GiB, ByteSize{image.root_size.bytes * 2})};
  const auto failure = boot_clean(
      Purpose::probe,
      cold_boot(image, {size, Accelerator::kvm, 0, processor_for(image.architecture), BootFor::probe}, config_),
      directory);
  return failure ? "a guest did not boot under KVM (" + *failure + ")" : "";
}

std::string Machines::template_for(const Image& image, BootPlan plan, const std::string& directory) const {
  plan.start = Start::for_template;
  const auto inputs =
      fmt::format("{} {} {} {} {}", template_format, host_fingerprint(config_, plan.machine.processor), image.digest,
                  plan.machine.size.disk.bytes, join(qemu_arguments(plan.machine, plan.start), " "));
  auto path = fmt::format("{}/templates/{}", images_, short_digest(inputs));
  if (file_exists(path)) return path;
  progress_(fmt::format("booting a template of {}, once for this size", image.name));
  make_directories(images_ + "/templates");
  const Fd lock = take_turn(path);
  if (file_exists(path)) return path;
  const auto draft = fresh_draft(path);
  if (const auto failure = boot_clean(Purpose::make_template, plan, draft)) {
    std::error_code no_console;
    std::filesystem::copy(draft + "/" + keeper_file::console, directory, no_console);
    remove_tree(draft);
    throw Error(Code::unavailable, "the image did not boot: " + *failure);
  }
  write_file(draft + "/image", image.digest + "\n");
  flush_tree(open_file(draft, O_RDONLY).get());
  check(::rename(draft.c_str(), path.c_str()), "keep", path);
  return path;
}

// Says what went wrong, if anything did.
std::optional<std::string> Machines::boot_clean(Purpose purpose, const BootPlan& plan,
                                                const std::string& directory) const {
  Orders orders{.purpose = purpose, .id = "template", .directory = directory, .boot = plan, .config = config_};
  if (purpose == Purpose::probe) orders.config.time.first_contact = config_.time.kvm_probe;
  const auto keeper = start_keeper(std::move(orders), Lifetime::bound);
  while (!await(keeper.process.pidfd(), std::nullopt)) {
  }
  const auto progress = read_keeper_status(directory).value_or(KeeperStatus{}).progress;
  if (progress.reason == SandboxEnd::succeeded) return std::nullopt;
  return progress.message.value_or("its keeper died");
}

}  // namespace sandglass
