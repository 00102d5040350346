#include "supervisor/image/initramfs.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <memory>

#include "common/base/error.hpp"

namespace sandglass {
namespace {

class CpioWriter {
 public:
  CpioWriter() {
    expect(archive_write_set_format_cpio_newc(writer_.get()));
    expect(archive_write_open(writer_.get(), &bytes_, nullptr, append, nullptr));
  }

  void add(const std::string& path, mode_t mode, std::string_view content = {}, dev_t device = 0) {
    const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(), archive_entry_free);
    archive_entry_set_pathname(entry.get(), path.c_str());
    archive_entry_set_mode(entry.get(), mode);
    archive_entry_set_nlink(entry.get(), 1);
    archive_entry_set_rdev(entry.get(), device);
    archive_entry_set_size(entry.get(), static_cast<la_int64_t>(content.size()));
    expect(archive_write_header(writer_.get(), entry.get()));
    if (!content.empty()) expect(archive_write_data(writer_.get(), content.data(), content.size()));
  }

  std::string finish() {
    expect(archive_write_close(writer_.get()));
    return std::move(bytes_);
  }

 private:
  static la_ssize_t append(archive* /*writer*/, void* bytes, const void* block, std::size_t size) {
    static_cast<std::string*>(bytes)->append(static_cast<const char*>(block), size);
    return static_cast<la_ssize_t>(size);
  }

  void expect(la_ssize_t result) const {
    if (result < 0) throw_errno("write the initramfs", {}, archive_errno(writer_.get()));
  }

  std::string bytes_;
  std::unique_ptr<archive, decltype(&archive_write_free)> writer_{archive_write_new(), archive_write_free};
};

}  // namespace

std::string make_initramfs(std::string_view agent, const std::vector<NamedFile>& modules) {
  CpioWriter cpio;
  cpio.add("init", S_IFREG | 0755, agent);
  cpio.add("dev", S_IFDIR | 0755);
  cpio.add("dev/console", S_IFCHR | 0600, {}, makedev(5, 1));
  cpio.add("modules", S_IFDIR | 0755);
  for (const auto& file : modules) cpio.add("modules/" + file.name, S_IFREG | 0644, file.content);
  return cpio.finish();
}

std::string agent_in(std::string_view initramfs) {
  const std::unique_ptr<archive, decltype(&archive_read_free)> reader(archive_read_new(), archive_read_free);
  archive_read_support_format_cpio(reader.get());
  archive_entry* first = nullptr;
  if (archive_read_open_memory(reader.get(), initramfs.data(), initramfs.size()) == ARCHIVE_OK &&
      archive_read_next_header(reader.get(), &first) == ARCHIVE_OK) {
    std::string agent(archive_entry_size(first), '\0');
    if (archive_read_data(reader.get(), agent.data(), agent.size()) == std::ssize(agent)) return agent;
  }
  throw Error(Code::unavailable, "the image's initramfs is damaged; build it again");
}

}  // namespace sandglass
