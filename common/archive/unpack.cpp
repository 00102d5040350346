#include "common/archive/unpack.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <sys/stat.h>
#include <unistd.h>

#include <future>

#include "common/archive/file_maker.hpp"
#include "common/archive/walk.hpp"
#include "common/base/error.hpp"
#include "common/base/text.hpp"

namespace sandglass {
namespace {

// Empty for the root itself.
std::string checked_path(const char* stored) {
  std::string_view path = stored == nullptr ? "" : stored;
  while (path.starts_with("./")) path.remove_prefix(2);
  while (path.size() > 1 && path.ends_with('/')) path.remove_suffix(1);
  if (path.empty() || path == ".") return {};
  if (!is_plain_relative_path(path)) {
    throw Error(Code::file_error, "the archive names " + in_quotes(path) + ", which is outside the target folder");
  }
  return std::string(path);
}

std::pair<std::string, std::string> folder_and_name(const std::string& path) {
  const auto slash = path.rfind('/');
  return {slash == std::string::npos ? "." : path.substr(0, slash), path.substr(slash + 1)};
}

class Unpacker {
 public:
  Unpacker(int input, int root) : reader_(archive_read_new(), archive_read_free), root_(root) {
    archive_read_support_format_tar(reader_.get());
    expect(archive_read_open_fd(reader_.get(), input, 256UL * 1024));
  }

  void run() {
    archive_entry* entry = nullptr;
    while (expect(archive_read_next_header(reader_.get(), &entry)) != ARCHIVE_EOF) {
      const auto path = checked_path(archive_entry_pathname(entry));
      if (!path.empty()) make(entry, path);
    }
    small_files_.finish();
  }

 private:
  int expect(int status) {
    if (status == ARCHIVE_OK || status == ARCHIVE_EOF || status == ARCHIVE_WARN) return status;
    const char* cause = archive_error_string(reader_.get());
    throw Error(Code::file_error,
                std::string("cannot read the tar archive: ") + (cause == nullptr ? "damaged" : cause));
  }

  Fd open_folder(const std::string& path) const {
    Fd folder = open_beneath(root_, path, O_PATH | O_DIRECTORY);
    if (!folder && errno == ENOENT && path != ".") {
      const auto [parent, name] = folder_and_name(path);
      ::mkdirat(open_folder(parent).get(), name.c_str(), 0755);
      folder = open_beneath(root_, path, O_PATH | O_DIRECTORY);
    }
    if (!folder) throw_errno(errno == ELOOP ? "write through the link" : "enter", path);
    return folder;
  }

  void make(archive_entry* entry, const std::string& path) {
    const auto parent = folder_and_name(path).first;
    if (!folder_ || parent != folder_path_) folder_ = std::make_shared<Fd>(open_folder(folder_path_ = parent));
    const Place place{folder_, path};
    const int folder = folder_->get();
    const auto mode = archive_entry_perm(entry) & ACCESSPERMS;
    small_files_.finish_with(path);
    if (const char* original = archive_entry_hardlink(entry)) {
      small_files_.finish_with(checked_path(original));
      const auto source = folder_and_name(checked_path(original));
      place.replace_by(
          [&] { return ::linkat(open_folder(source.first).get(), source.second.c_str(), folder, place.name(), 0); });
    } else if (archive_entry_filetype(entry) == AE_IFDIR) {
      if (::mkdirat(folder, place.name(), mode | S_IRWXU) != 0 && errno != EEXIST) throw_errno("make", path);
    } else if (archive_entry_filetype(entry) == AE_IFLNK && archive_entry_symlink(entry) != nullptr) {
      place.replace_by([&] { return ::symlinkat(archive_entry_symlink(entry), folder, place.name()); });
    } else if (archive_entry_filetype(entry) == AE_IFREG) {
      make_file({place, mode, archive_entry_mtime(entry)}, entry);
    }
  }

  void make_file(NewFile file, archive_entry* entry) {
    const auto size = static_cast<std::size_t>(archive_entry_size(entry));
    if (size > FileMaker::largest) {
      file.make([&](int made) { fill(made, entry, file.place.path); });
      return;
    }
    std::string content(size, '\0');
    expect(static_cast<int>(std::min<la_ssize_t>(archive_read_data(reader_.get(), content.data(), size), ARCHIVE_OK)));
    small_files_.add(std::move(file), std::move(content));
  }

  void fill(int file, archive_entry* entry, const std::string& path) {
    const void* bytes = nullptr;
    std::size_t count = 0;
    la_int64_t offset = 0;
    la_int64_t filled = 0;
    while (expect(archive_read_data_block(reader_.get(), &bytes, &count, &offset)) != ARCHIVE_EOF) {
      filled = offset + static_cast<la_int64_t>(count);
      for (std::string_view rest(static_cast<const char*>(bytes), count); !rest.empty();) {
        const auto position = filled - static_cast<la_int64_t>(rest.size());
        rest.remove_prefix(check(::pwrite(file, rest.data(), rest.size(), position), "write", path));
      }
    }
    if (filled < archive_entry_size(entry)) check(::ftruncate(file, archive_entry_size(entry)), "write", path);
  }

  std::unique_ptr<archive, int (*)(archive*)> reader_;
  int root_;
  std::shared_ptr<Fd> folder_;
  std::string folder_path_;
  FileMaker small_files_;
};

}  // namespace

void unpack_tar(int input, int directory) {
  Unpacker(input, directory).run();
  read_into(input, [](std::string_view /*padding*/) {});
}

void unpack_tar(const std::function<void(const ByteSink&)>& produce, int directory) {
  auto pipe = make_pipe();
  ::fcntl(pipe.writer.get(), F_SETPIPE_SZ, 1 << 20);
  auto unpacking = std::async(std::launch::async, [&] { unpack_tar(Fd(std::move(pipe.reader)).get(), directory); });
  try {
    produce(sink_to(Fd(std::move(pipe.writer)).get()));
  } catch (const Error& error) {
    if (error.error_number() != EPIPE) throw;  // A broken pipe only means that the unpacking has failed.
  }
  unpacking.get();
}

}  // namespace sandglass
