#include "supervisor/vm/changed_memory.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <vector>

#include <atomic>
#include <future>
#include <thread>
#include "common/base/error.hpp"
#include "common/base/files.hpp"
#include "common/base/text.hpp"
#include "common/wire/frame.hpp"

namespace sandglass {
namespace {

struct Run {
  std::uint64_t offset;
  std::uint64_t size;
};

constexpr std::uint64_t longest_run = 1UL << 20U;
constexpr std::uint64_t stripe_size = 64UL << 20U;
constexpr unsigned most_threads = 4;

Error damaged_memory() { return {Code::internal, "the saved memory is damaged"}; }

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

std::vector<Run> changed_runs(const Fd& pagemap, std::uint64_t address, Run stripe) {
  const auto page = static_cast<std::uint64_t>(::getpagesize());
  std::vector<std::uint64_t> entries((stripe.size + page - 1) / page);
  const auto size = std::ssize(entries) * 8;
  if (::pread(pagemap.get(), entries.data(), size, static_cast<off_t>((address + stripe.offset) / page * 8)) != size)
    throw_errno("read QEMU's page map", {}, ESRCH);
  std::vector<Run> runs;
  for (std::uint64_t i = 0, offset = stripe.offset; i < entries.size(); ++i, offset += page) {
    if (!is_changed(entries[i])) continue;
    const bool continues =
        !runs.empty() && runs.back().offset + runs.back().size == offset && runs.back().size < longest_run;
    (continues ? runs.back() : runs.emplace_back(Run{offset, 0})).size += page;
  }
  return runs;
}

// Copying is mostly page faults, which cores can share.
void in_parallel(std::size_t count, const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  const auto take_turns = [&] {
    for (auto each = next++; each < count; each = next++) work(each);
  };
  std::vector<std::future<void>> helpers;
  while (helpers.size() + 1 < std::min(std::thread::hardware_concurrency(), most_threads))
    helpers.push_back(std::async(std::launch::async, take_turns));
  take_turns();
  for (auto& helper : helpers) helper.get();
}

}  // namespace

ChangedMemory::ChangedMemory(pid_t qemu, const Fd& template_memory, ByteSize size)
    : qemu_(qemu), size_(size.bytes), address_(address_of(qemu, template_memory)) {}

void ChangedMemory::save(const Fd& pages) const {
  const Fd pagemap = open_file(fmt::format("/proc/{}/pagemap", qemu_), O_RDONLY);
  std::mutex writing;
  in_parallel((size_ + stripe_size - 1) / stripe_size, [&](std::size_t number) {
    const Run stripe{number * stripe_size, std::min(stripe_size, size_ - number * stripe_size)};
    ByteQueue batch;
    const auto write_batch = [&] {
      const std::scoped_lock lock(writing);
      write_all(pages.get(), batch.view());
      batch.consume(batch.size());
    };
    for (const auto& run : changed_runs(pagemap, address_, stripe)) {
      batch.append(bytes_of(run));
      const iovec ours{batch.prepare(run.size).data(), run.size};
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the address is in another process.
      const iovec theirs{reinterpret_cast<void*>(address_ + run.offset), run.size};
      if (::process_vm_readv(qemu_, &ours, 1, &theirs, 1, 0) != static_cast<ssize_t>(run.size))
        throw_errno("read the guest's memory");
      batch.commit(run.size);
      if (batch.size() >= longest_run / 2) write_batch();
    }
    write_batch();
  });
}

void ChangedMemory::load(const Fd& pages) const {
  const Fd memory = open_file(fmt::format("/proc/{}/mem", qemu_), O_WRONLY);
  const auto end = check(::lseek(pages.get(), 0, SEEK_END), "measure the saved memory");
  const auto read_at = [&](off_t position, void* into, std::size_t size) {
    if (::pread(pages.get(), into, size, position) != static_cast<ssize_t>(size)) throw damaged_memory();
  };
  std::vector<std::pair<Run, off_t>> runs;
  for (off_t position = 0; position < end; position += static_cast<off_t>(runs.back().first.size)) {
    Run run{};
    read_at(position, &run, sizeof run);
    if (run.size > longest_run || run.offset > size_ - run.size) throw damaged_memory();
    runs.emplace_back(run, position += sizeof run);
  }
  in_parallel(runs.size(), [&](std::size_t number) {
    const auto& [run, position] = runs[number];
    const auto bytes = std::make_unique_for_overwrite<char[]>(run.size);
    read_at(position, bytes.get(), run.size);
    if (::pwrite(memory.get(), bytes.get(), run.size, static_cast<off_t>(address_ + run.offset)) !=
        static_cast<ssize_t>(run.size))
      throw_errno("restore the guest's memory");
  });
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
