// Whole files and folders. Relative paths start at `directory`.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/fd.hpp"
#include "common/base/units.hpp"

namespace sandglass {

// A file larger than `limit` is refused without being read to its end.
std::string read_file(const std::string& path, ByteSize limit = 256_MiB, int directory = AT_FDCWD);
std::optional<std::string> read_file_if_present(const std::string& path, int directory = AT_FDCWD);
void write_file(const std::string& path, std::string_view bytes, mode_t mode = 0600, int directory = AT_FDCWD);
// Readers see the old content or the new, never a part, even if the writer is killed.
void replace_file(const std::string& path, std::string_view bytes, mode_t mode = 0600, int directory = AT_FDCWD);

// Makes the folder and its missing parents.
void make_directories(const std::string& path, mode_t mode = 0700);
// The names in a folder, sorted bytewise.
std::vector<std::string> list_directory(int directory);
// Removes a file or a whole folder, following no link. A missing one is no error.
void remove_tree(const std::string& path);
bool file_exists(const std::string& path);

// An exclusive lock, held until the descriptor and all its copies are closed.
Fd lock_file(const std::string& path);
// Gives an empty Fd if another holds the lock.
Fd try_lock_file(const std::string& path);

// A new private folder, removed with its content unless it has been renamed.
class TemporaryDirectory {
 public:
  // The folder's path is `prefix` and six random characters.
  explicit TemporaryDirectory(const std::string& prefix);
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory();

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace sandglass
