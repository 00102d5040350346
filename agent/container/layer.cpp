#include "agent/container/layer.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <filesystem>
#include <map>
#include <set>

#include "common/base/error.hpp"
#include "common/base/files.hpp"
#include "common/base/text.hpp"

namespace sandglass {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view whiteout_prefix = ".wh.";
constexpr std::string_view opaque_mark = ".wh..wh..opq";

Error corrupt(std::string_view cause) { return {Code::invalid_argument, fmt::format("it is corrupt: {}", cause)}; }

fs::path in_root(const char* name) {
  if (name == nullptr) throw corrupt("an entry has no name");
  const auto path = (fs::path("/") / name).lexically_normal();
  return path.has_filename() ? path : path.parent_path();
}

bool is_folder(const fs::path& path) { return fs::is_directory(fs::symlink_status(path)); }

void set_time(const fs::path& path, const timespec& modified) {
  const std::array times{modified, modified};
  ::utimensat(AT_FDCWD, path.c_str(), times.data(), AT_SYMLINK_NOFOLLOW);
}

// Linux has no place for another system's attributes, or for a user's on a link.
void set_attributes(archive_entry* entry, const fs::path& path) {
  const char* name = nullptr;
  const void* value = nullptr;
  std::size_t size = 0;
  for (archive_entry_xattr_reset(entry); archive_entry_xattr_next(entry, &name, &value, &size) == ARCHIVE_OK;) {
    if (::lsetxattr(path.c_str(), name, value, size, 0) == 0 || errno == ENOTSUP || errno == EPERM) continue;
    throw_errno("set an attribute of", path.native());
  }
}

class Layer {
 public:
  explicit Layer(int input) {
    archive_read_support_format_empty(reader_.get());
    archive_read_support_format_tar(reader_.get());
    expect(archive_read_open_fd(reader_.get(), input, 256UL * 1024));
  }

  void apply() {
    archive_entry* entry = nullptr;
    while (expect(archive_read_next_header(reader_.get(), &entry)) != ARCHIVE_EOF) {
      const auto path = in_root(archive_entry_pathname(entry));
      path.filename().native().starts_with(whiteout_prefix) ? white_out(path) : add(entry, path);
    }
    for (const auto& [path, modified] : folder_times_) set_time(path, modified);
  }

 private:
  // A warning is about a name that is not in our locale, whose bytes are kept.
  int expect(int result) const {
    if (result >= ARCHIVE_WARN && result != ARCHIVE_RETRY) return result;
    const char* cause = archive_error_string(reader_.get());
    if (archive_errno(reader_.get()) == ENOSPC) throw_errno("unpack it", {}, ENOSPC);
    throw corrupt(cause == nullptr ? "it is cut short" : cause);
  }

  void white_out(const fs::path& mark) {
    const auto name = mark.filename().native().substr(whiteout_prefix.size());
    if (name.empty() || name == "." || name == "..") throw corrupt("a whiteout names no file");
    mark.filename() == opaque_mark ? remove_lower_in(mark.parent_path()) : remove_lower(mark.parent_path() / name);
  }

  // A whiteout spares what its own layer has made, wherever that comes in the archive.
  void remove_lower(const fs::path& path) {
    if (!made_.contains(path)) {
      remove_tree(path);
    } else if (is_folder(path)) {
      remove_lower_in(path);
    }
  }

  void remove_lower_in(const fs::path& folder) {
    const Fd opened = open_if_present(folder, O_RDONLY | O_DIRECTORY);
    if (!opened) return;
    for (const auto& name : list_directory(opened.get())) remove_lower(folder / name);
  }

  void add(archive_entry* entry, const fs::path& path) {
    const bool merges = archive_entry_filetype(entry) == AE_IFDIR && is_folder(path);
    if (!merges && path == "/") throw corrupt("its root is not a folder");
    if (!made_.contains(path.parent_path())) make_directories(path.parent_path(), 0755);
    for (auto each = path; made_.insert(each).second;) each = each.parent_path();
    if (!merges) remove_tree(path);
    if (const char* original = archive_entry_hardlink(entry)) {
      check(::link(in_root(original).c_str(), path.c_str()), "make the link", path.native());
      return;
    }
    if (!merges) make(entry, path);
    describe(entry, path);
  }

  void make(archive_entry* entry, const fs::path& path) {
    const auto type = archive_entry_filetype(entry);
    if (type == AE_IFREG) {
      expect(archive_read_data_into_fd(reader_.get(), open_file(path, O_WRONLY | O_CREAT | O_EXCL).get()));
    } else if (type == AE_IFDIR) {
      check(::mkdir(path.c_str(), 0700), "make", path.native());
    } else if (type == AE_IFLNK) {
      if (archive_entry_symlink(entry) == nullptr) throw corrupt("a link has no target");
      check(::symlink(archive_entry_symlink(entry), path.c_str()), "make", path.native());
    } else {
      check(::mknod(path.c_str(), type, archive_entry_rdev(entry)), "make", path.native());
    }
  }

  // A change of owner clears the setuid bit and the file's capabilities, so it comes first.
  void describe(archive_entry* entry, const fs::path& path) {
    const auto type = archive_entry_filetype(entry);
    check(::lchown(path.c_str(), archive_entry_uid(entry), archive_entry_gid(entry)), "give away", path.native());
    if (type != AE_IFLNK) check(::chmod(path.c_str(), archive_entry_perm(entry)), "set the mode of", path.native());
    set_attributes(entry, path);
    const timespec modified{archive_entry_mtime(entry), archive_entry_mtime_nsec(entry)};
    type == AE_IFDIR ? void(folder_times_[path] = modified) : set_time(path, modified);
  }

  std::unique_ptr<archive, decltype(&archive_read_free)> reader_{archive_read_new(), archive_read_free};
  std::set<fs::path> made_;  // With their parents.
  std::map<fs::path, timespec> folder_times_;
};

}  // namespace

void apply_layer(int input) {
  Layer(input).apply();
  read_into(input, [](std::string_view /*padding*/) {});
}

}  // namespace sandglass
