#include "agent/files/describe.hpp"

#include <linux/limits.h>
#include <sys/xattr.h>

#include <filesystem>

#include "common/base/files.hpp"
#include "common/base/text.hpp"

namespace sandglass {
namespace {

constexpr std::string_view attribute_space = "user.";

const char* type_of(const TreeEntry& entry) {
  if (entry.is_file()) return "file";
  if (entry.is_directory()) return "directory";
  return entry.is_link() ? "link" : "other";
}

// The lines of /etc/passwd and /etc/group both start NAME:PASSWORD:ID.
class Names {
 public:
  explicit Names(const char* path) {
    const auto text = read_file_if_present(path).value_or("");
    for (const auto line : split(text, '\n')) {
      const auto name_end = line.find(':');
      const auto rest = line.substr(line.find(':', name_end + 1) + 1);
      by_id_.emplace(rest.substr(0, rest.find(':')), line.substr(0, name_end));
    }
  }

  std::string of(std::uint32_t id) const {
    const auto found = by_id_.find(std::to_string(id));
    return found == by_id_.end() ? std::to_string(id) : found->second;
  }

 private:
  StringMap by_id_;
};

StringMap attributes_of(const std::string& path) {
  static std::array<char, XATTR_LIST_MAX> names;
  static std::array<char, XATTR_SIZE_MAX> value;
  const auto listed = std::max<ssize_t>(::llistxattr(path.c_str(), names.data(), names.size()), 0);
  StringMap attributes;
  for (const auto name : split({names.data(), static_cast<std::size_t>(listed)}, '\0')) {
    if (!name.starts_with(attribute_space)) continue;
    const auto size = ::lgetxattr(path.c_str(), std::string(name).c_str(), value.data(), value.size());
    if (size >= 0) attributes.emplace(name.substr(attribute_space.size()), std::string(value.data(), size));
  }
  return attributes;
}

}  // namespace

TreeEntry examine(const std::string& path, bool follow) {
  TreeEntry entry{AT_FDCWD, path, path, {}};
  check(::fstatat(AT_FDCWD, path.c_str(), &entry.status, follow ? 0 : AT_SYMLINK_NOFOLLOW), "examine", path);
  return entry;
}

FileInfo describe(const TreeEntry& entry) {
  const auto& status = entry.status;
  const auto modified = std::chrono::seconds(status.st_mtim.tv_sec) + Duration(status.st_mtim.tv_nsec / 1'000'000);
  return {JsonPath::of(entry.path),
          type_of(entry),
          {static_cast<std::uint64_t>(status.st_size)},
          static_cast<std::uint16_t>(status.st_mode & ALLPERMS),
          status.st_uid,
          status.st_gid,
          Timestamp(modified),
          entry.is_link() ? std::optional(entry.link_target()) : std::nullopt};
}

FileInfo describe_in_detail(const TreeEntry& entry, const std::string& path) {
  static const Names users("/etc/passwd");
  static const Names groups("/etc/group");
  auto info = describe(entry);
  auto absolute = std::filesystem::absolute(path).lexically_normal();
  info.name = JsonPath::of(absolute.has_filename() ? absolute : absolute.parent_path());
  info.owner = users.of(info.uid);
  info.group = groups.of(info.gid);
  info.attributes = attributes_of(path);
  return info;
}

void set_attributes(int file, const StringMap& attributes, const std::string& path) {
  for (const auto& [name, value] : attributes) {
    const auto full_name = std::string(attribute_space) + name;
    if (::fsetxattr(file, full_name.c_str(), value.data(), value.size(), 0) == 0) continue;
    // A file has one block for them all, and the kernel tells of its end as it does of a full disk.
    throw_errno("store the attributes of", path, errno == ENOSPC ? E2BIG : errno);
  }
}

}  // namespace sandglass
