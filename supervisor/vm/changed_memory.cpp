#include "supervisor/vm/changed_memory.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <vector>

#include "common/base/error.hpp"
#include "common/base/files.hpp"
#include "common/base/text.hpp"

namespace sandglass {
namespace {

struct Run {
  std::uint64_t offset;
  std::uint64_t size;
};

constexpr std::uint64_t longest_run = 1UL << 20U;

std::uint64_t address_of(pid_t process, const Fd& file) {
  struct stat status{};
  ::fstat(file.get(), &status);
  const auto maps = read_file(fmt::format("/proc/{}/maps", process));
  for (const auto line : split(maps, '\n')) {
    const auto words = split(line, ' ');  // Addresses, access, offset, device, inode.
    if (words.at(1) == "rw-p" && words.at(2) == "00000000" && words.at(4) == std::to_string(status.st_ino)) {
      return std::stoull(std::string(words[0]), nullptr, 16);
    }
  }
  throw Error(Code::internal, "QEMU has not mapped the template's memory");
}

// A page that the guest has written is no longer the file's.
bool is_changed(std::uint64_t pagemap_entry) {
  constexpr std::uint64_t present = 1UL << 63U;
  constexpr std::uint64_t swapped = 1UL << 62U;
  constexpr std::uint64_t of_file = 1UL << 61U;
  return (pagemap_entry & (present | swapped)) != 0 && (pagemap_entry & of_file) == 0;
}

std::vector<Run> changed_runs(pid_t process, std::uint64_t address, std::uint64_t size) {
  const auto page = static_cast<std::uint64_t>(::getpagesize());
  const Fd pagemap = open_file(fmt::format("/proc/{}/pagemap", process), O_RDONLY);
  check(::lseek(pagemap.get(), static_cast<off_t>(address / page * 8), SEEK_SET), "read QEMU's page map");
  std::vector<Run> runs;
  std::vector<std::uint64_t> entries(16384);
  for (std::uint64_t offset = 0; offset < size;) {
    const auto count = std::min<std::uint64_t>(entries.size(), (size - offset + page - 1) / page);
    if (read_fully(pagemap.get(), {reinterpret_cast<char*>(entries.data()), count * 8}) != count * 8)
      throw_errno("read QEMU's page map", {}, ESRCH);
    for (std::size_t i = 0; i < count; ++i, offset += page) {
      if (!is_changed(entries[i])) continue;
      const bool continues =
          !runs.empty() && runs.back().offset + runs.back().size == offset && runs.back().size < longest_run;
      (continues ? runs.back() : runs.emplace_back(Run{offset, 0})).size += page;
    }
  }
  return runs;
}

}  // namespace

ChangedMemory::ChangedMemory(pid_t qemu, const Fd& template_memory, ByteSize size)
    : qemu_(qemu), size_(size.bytes), address_(address_of(qemu, template_memory)) {}

void ChangedMemory::save(const Fd& pages) const {
  std::string batch;
  for (const auto& run : changed_runs(qemu_, address_, size_)) {
    batch.append(reinterpret_cast<const char*>(&run), sizeof run).append(run.size, '\0');
    const iovec ours{&batch[batch.size() - run.size], run.size};
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the address is in another process.
    const iovec theirs{reinterpret_cast<void*>(address_ + run.offset), run.size};
    if (::process_vm_readv(qemu_, &ours, 1, &theirs, 1, 0) != static_cast<ssize_t>(run.size))
      throw_errno("read the guest's memory");
    if (batch.size() < longest_run) continue;
    write_all(pages.get(), batch);
    batch.clear();
  }
  write_all(pages.get(), batch);
}

void ChangedMemory::load(const Fd& pages) const {
  const Fd memory = open_file(fmt::format("/proc/{}/mem", qemu_), O_WRONLY);
  std::vector<char> bytes(longest_run);
  for (Run run{}; const auto count = read_fully(pages.get(), {reinterpret_cast<char*>(&run), sizeof run});) {
    if (count != sizeof run || run.size > longest_run || run.offset > size_ - run.size ||
        read_fully(pages.get(), {bytes.data(), run.size}) != run.size) {
      throw Error(Code::internal, "the saved memory is damaged");
    }
    if (::pwrite(memory.get(), bytes.data(), run.size, static_cast<off_t>(address_ + run.offset)) !=
        static_cast<ssize_t>(run.size)) {
      throw_errno("restore the guest's memory");
    }
  }
}

// A stream is a header, the sections of memory, those of devices, an end mark, and a description in JSON.
std::string with_devices(std::string_view earlier, std::string_view devices) {
  constexpr std::size_t file_header = 8;
  constexpr std::size_t name_length_at = 5;  // After a section's type and number. Its name follows.
  constexpr std::size_t description_header = 5;
  const auto sections = devices.substr(std::min(file_header, devices.size()));
  const auto first =
      sections.size() <= name_length_at
          ? std::string_view::npos
          : earlier.find(sections.substr(0, name_length_at + 1 + static_cast<unsigned char>(sections[name_length_at])));
  const auto description = earlier.rfind(R"({"page_size")");
  if (first == std::string_view::npos || description == std::string_view::npos || description < first) {
    throw Error(Code::internal, "QEMU wrote its devices' state in an unknown form");
  }
  return std::string(earlier.substr(0, first))
      .append(sections)
      .append(earlier.substr(description - description_header));
}

}  // namespace sandglass
