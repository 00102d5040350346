#include "common/archive/tar_writer.hpp"

#include <archive.h>
#include <archive_entry.h>

#include "common/base/error.hpp"
#include "common/base/text.hpp"

namespace sandglass {

TarWriter::TarWriter(ByteSink sink) : sink_(std::move(sink)), archive_(archive_write_new()) {
  const auto pass_on = [](archive* /*writer*/, void* self, const void* bytes, std::size_t count) -> la_ssize_t {
    auto& writer = *static_cast<TarWriter*>(self);
    try {
      if (writer.sink_) writer.sink_({static_cast<const char*>(bytes), count});
      return static_cast<la_ssize_t>(count);
    } catch (...) {
      writer.sink_failure_ = std::current_exception();
      return -1;
    }
  };
  archive_write_set_format_gnutar(archive_);  // Unlike pax, it does not take names for UTF-8.
  archive_write_set_bytes_per_block(archive_, 128 * 1024);
  archive_write_set_bytes_in_last_block(archive_, 1);
  archive_write_open(archive_, this, nullptr, pass_on, nullptr);
}

TarWriter::~TarWriter() {
  sink_ = nullptr;  // Freeing an unfinished archive would close it as if it were whole.
  archive_write_free(archive_);
}

void TarWriter::expect(bool succeeded) {
  if (sink_failure_) std::rethrow_exception(sink_failure_);
  if (!succeeded) throw Error(Code::file_error, std::string("cannot archive: ") + archive_error_string(archive_));
}

void TarWriter::add(const TarMember& member) {
  const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(), archive_entry_free);
  archive_entry_copy_pathname(entry.get(), member.path.c_str());
  archive_entry_set_mode(entry.get(), member.mode & (S_IFMT | ACCESSPERMS));
  archive_entry_set_size(entry.get(), S_ISREG(member.mode) ? member.size : 0);
  archive_entry_set_mtime(entry.get(), member.modified, 0);
  if (S_ISLNK(member.mode)) archive_entry_copy_symlink(entry.get(), member.link_target.c_str());
  expect(archive_write_header(archive_, entry.get()) >= ARCHIVE_WARN);
}

void TarWriter::write(std::string_view content) {
  expect(archive_write_data(archive_, content.data(), content.size()) >= 0);
}

void TarWriter::add_file(const TarMember& member, int file) {
  add(member);
  const auto size = static_cast<std::uint64_t>(member.size);
  if (read_into(file, [this](std::string_view content) { write(content); }, size) != size) {
    throw Error(Code::file_error, in_quotes(member.path) + " shrank while it was being read", member.path);
  }
}

void TarWriter::finish() { expect(archive_write_close(archive_) == ARCHIVE_OK); }

void pack_tree(int root, const ByteSink& sink, const std::function<bool(const TreeEntry&)>& include) {
  TarWriter tar(sink);
  walk_tree(root, [&](TreeEntry& entry) {
    if (include && !include(entry)) return false;
    const Fd file = entry.is_file() ? entry.open() : Fd();
    const TarMember member{entry.path, entry.status.st_mode, entry.status.st_size, entry.status.st_mtime,
                           entry.is_link() ? entry.link_target() : ""};
    if (file) tar.add_file(member, file.get());
    if (entry.is_link() || entry.is_directory()) tar.add(member);
    return true;
  });
  tar.finish();
}

}  // namespace sandglass
