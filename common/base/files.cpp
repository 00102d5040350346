#include "common/base/files.hpp"

#include <dirent.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <memory>

#include "common/base/error.hpp"
#include "common/base/text.hpp"

namespace sandglass {
namespace {

std::string read_to_end(const Fd& file, const std::string& path, ByteSize limit) {
  std::string content;
  std::array<char, 16384> buffer;
  while (const auto count = check(::read(file.get(), buffer.data(), buffer.size()), "read", path)) {
    content.append(buffer.data(), static_cast<std::size_t>(count));
    if (content.size() > limit.bytes) {
      throw Error(Code::payload_too_large, fmt::format("{} is larger than the limit of {}", path, to_text(limit)));
    }
  }
  return content;
}

Fd take_lock(const std::string& path, int operation) {
  Fd file = open_file(path, O_RDONLY | O_CREAT, 0644);
  if (TEMP_FAILURE_RETRY(::flock(file.get(), operation)) == 0) return file;
  if (errno != EWOULDBLOCK) throw_errno("lock", path);
  return {};
}

}  // namespace

std::string read_file(const std::string& path, ByteSize limit, int directory) {
  return read_to_end(open_file(path, O_RDONLY, 0, directory), path, limit);
}

std::optional<std::string> read_file_if_present(const std::string& path, int directory) {
  const Fd file = open_if_present(path, O_RDONLY, directory);
  if (!file) return std::nullopt;
  return read_to_end(file, path, 256_MiB);
}

void write_file(const std::string& path, std::string_view bytes, mode_t mode, int directory) {
  const Fd file = open_file(path, O_WRONLY | O_CREAT | O_TRUNC, mode, directory);
  try {
    write_all(file.get(), bytes);
  } catch (const Error& error) {
    throw_errno("write", path, error.error_number());
  }
}

void replace_file(const std::string& path, std::string_view bytes, mode_t mode, int directory) {
  const auto draft = path + "." + random_id(8);
  try {
    write_file(draft, bytes, mode, directory);
    check(::renameat(directory, draft.c_str(), directory, path.c_str()), "replace", path);
  } catch (const Error&) {
    ::unlinkat(directory, draft.c_str(), 0);
    throw;
  }
}

void make_directories(const std::string& path, mode_t mode) {
  if (::mkdir(path.c_str(), mode) == 0) return;
  const auto slash = path.find_last_of('/');
  if (errno == ENOENT && slash != std::string::npos && slash > 0) {
    make_directories(path.substr(0, slash), mode);
    if (::mkdir(path.c_str(), mode) == 0) return;
  }
  const int cause = errno;
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0 || !S_ISDIR(status.st_mode)) throw_errno("make the folder", path, cause);
}

std::vector<std::string> list_directory(int directory) {
  const auto close = [](DIR* stream) { ::closedir(stream); };
  const std::unique_ptr<DIR, decltype(close)> stream(
      ::fdopendir(open_file(".", O_RDONLY | O_DIRECTORY, 0, directory).release()));
  if (!stream) throw_errno("list a folder");
  std::vector<std::string> names;
  while (const dirent* entry = ::readdir(stream.get())) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  std::ranges::sort(names);
  return names;
}

void remove_tree(const std::string& path) {
  std::error_code failure;
  std::filesystem::remove_all(path, failure);
  if (failure) throw_errno("remove", path, failure.value());
}

bool file_exists(const std::string& path) { return ::access(path.c_str(), F_OK) == 0; }

Fd lock_file(const std::string& path) { return take_lock(path, LOCK_EX); }

Fd try_lock_file(const std::string& path) { return take_lock(path, LOCK_EX | LOCK_NB); }

TemporaryDirectory::TemporaryDirectory(const std::string& prefix) : path_(prefix + "XXXXXX") {
  if (::mkdtemp(path_.data()) == nullptr) throw_errno("make the folder", path_);
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace sandglass
