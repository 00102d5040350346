#include "supervisor/image/kernel.hpp"

#include <archive.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <memory>

#include "common/base/error.hpp"
#include "common/base/files.hpp"
#include "common/base/text.hpp"

namespace sandglass {
namespace {

// Data that is not compressed passes through.
std::string decompress(std::string_view bytes, std::string_view what) {
  const std::unique_ptr<archive, decltype(&archive_read_free)> reader(archive_read_new(), archive_read_free);
  const auto fail = [&] {
    const char* cause = archive_error_string(reader.get());
    return Error(Code::internal, fmt::format("cannot decompress {}: {}", what, cause == nullptr ? "corrupt" : cause));
  };
  archive_read_support_filter_gzip(reader.get());
  archive_read_support_filter_lz4(reader.get());
  archive_read_support_filter_xz(reader.get());
  archive_read_support_filter_zstd(reader.get());
  archive_read_support_format_raw(reader.get());
  archive_entry* entry = nullptr;
  if (archive_read_open_memory(reader.get(), bytes.data(), bytes.size()) != ARCHIVE_OK) throw fail();
  if (archive_read_next_header(reader.get(), &entry) != ARCHIVE_OK) throw fail();
  std::string plain;
  std::array<char, 65536> buffer;
  while (const auto count = archive_read_data(reader.get(), buffer.data(), buffer.size())) {
    if (count < 0) throw fail();
    plain.append(buffer.data(), static_cast<std::size_t>(count));
    if (ByteSize{plain.size()} > 256_MiB) throw Error(Code::invalid_argument, fmt::format("{} is too large", what));
  }
  return plain;
}

std::size_t little_endian(std::string_view bytes) {
  std::size_t number = 0;
  for (auto index = bytes.size(); index-- > 0;) number = number << 8U | static_cast<unsigned char>(bytes[index]);
  return number;
}

// The offsets are those of the kernel's Documentation/arch/x86/boot.rst.
std::string_view payload_of(std::string_view image) {
  if (image.size() < 0x250 || image.substr(0x202, 4) != "HdrS") {
    throw Error(Code::internal, "the kernel is not a bzImage");
  }
  const auto setup_size = (little_endian(image.substr(0x1f1, 1)) + 1) * 512;
  const auto start = setup_size + little_endian(image.substr(0x248, 4));
  const auto length = little_endian(image.substr(0x24c, 4));
  if (length < 4 || start + length > image.size()) throw Error(Code::internal, "the kernel's file is cut short");
  const auto payload = image.substr(start, length);
  // The last four bytes give the plain size, and only in gzip are they part of the stream.
  return payload.starts_with("\x1f\x8b") ? payload : payload.substr(0, length - 4);
}

// "kernel/fs/a-b.ko.xz" is the module a_b.
std::string module_name(std::string_view path) {
  const auto file = path.substr(path.rfind('/') + 1);
  std::string name(file.substr(0, file.find('.')));
  std::ranges::replace(name, '-', '_');
  return name;
}

// For each module, the files to load in order, which end with its own. A built-in module has none.
std::map<std::string, std::vector<std::string>> read_index(const std::string& folder) {
  std::map<std::string, std::vector<std::string>> index;
  const auto built_in = read_beneath(folder, "modules.builtin");
  for (const auto path : split(built_in, '\n')) index.try_emplace(module_name(path));
  const auto dependencies = read_beneath(folder, "modules.dep");
  for (const auto line : split(dependencies, '\n')) {
    const auto colon = line.find(':');
    const auto needed = split(line.substr(colon + 1), ' ');
    auto& files = index[module_name(line.substr(0, colon))];
    files.assign(needed.rbegin(), needed.rend());  // depmod lists indirect ones too, the first to load last.
    files.emplace_back(line.substr(0, colon));
  }
  return index;
}

std::vector<std::string> load_order(const std::string& folder, const std::vector<std::string>& wanted) {
  const auto index = read_index(folder);
  std::vector<std::string> order;
  for (const auto& name : wanted) {
    const auto entry = index.find(name);
    if (entry == index.end()) throw Error(Code::internal, fmt::format("the kernel has no module {}", name));
    for (const auto& file : entry->second) {
      if (std::ranges::find(order, file) == order.end()) order.push_back(file);
    }
  }
  return order;
}

}  // namespace

// ext4 and nf_tables ask for a crc32c by algorithm, which depmod does not see, so it comes first.
std::vector<std::string> boot_modules() {
  return {"crc32c_generic", "virtio_mmio",     "virtio_blk",      "virtio_console", "ext4",
          "dummy",          "nf_tables",       "nft_chain_nat",   "nft_nat",        "nft_ct",
          "nft_fib_ipv4",   "nft_reject_ipv4", "nfnetlink_queue", "nft_queue"};
}

std::string unpack_kernel(std::string_view bz_image) {
  auto kernel = decompress(payload_of(bz_image), "the kernel");
  if (!kernel.starts_with("\177ELF")) throw Error(Code::internal, "the kernel is compressed in an unknown way");
  return kernel;
}

// The offset is that of the kernel's Documentation/arch/arm64/booting.rst.
std::string unpack_arm_kernel(std::string_view image) {
  auto kernel = decompress(image, "the kernel");
  if (kernel.size() < 64 || kernel.substr(0x38, 4) != "ARMd")
    throw Error(Code::internal, "the kernel is not for arm64");
  return kernel;
}

std::string read_beneath(const std::string& folder, const std::string& path) {
  const Fd file = open_beneath(open_file(folder, O_PATH | O_DIRECTORY | O_NOFOLLOW).get(), path, O_RDONLY);
  if (!file) throw_errno("open the kernel's", printable(path));
  return read_file(path_of(file.get()));
}

std::vector<NamedFile> collect_modules(const std::string& folder, const std::vector<std::string>& wanted) {
  std::vector<NamedFile> modules;
  for (const auto& file : load_order(folder, wanted)) {
    modules.push_back(
        {fmt::format("{:03}-{}.ko", modules.size(), module_name(file)), decompress(read_beneath(folder, file), file)});
  }
  return modules;
}

}  // namespace sandglass
