#include "supervisor/service/snapshot_index.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "common/base/text.hpp"
#include "supervisor/keeper/protocol.hpp"
#include "supervisor/service/snapshots.hpp"

namespace sandglass {
namespace {

std::string plain_path(const std::string& path) {
  const auto relative = relative_pattern(path);
  std::vector<std::string> parts;
  for (const auto part : split(relative, '/')) {
    if (part != ".") parts.emplace_back(part);
  }
  return join(parts, "/");
}

void search_text(const std::string& path, std::string_view content, std::string_view searched, std::string_view text,
                 std::size_t limit, std::vector<SearchHit>& hits) {
  constexpr std::size_t around = 200;
  std::uint64_t line = 1;
  for (std::size_t from = 0; hits.size() < limit && from < content.size(); ++line) {
    const auto* found =
        static_cast<const char*>(::memmem(&searched[from], searched.size() - from, text.data(), text.size()));
    if (found == nullptr) return;
    const auto at = static_cast<std::size_t>(found - searched.data());
    line += std::ranges::count(content.substr(from, at - from), '\n');
    const auto start = std::max(content.rfind('\n', at) + 1, at - std::min(at, around));
    const auto end = std::min(content.find('\n', at), content.size());
    hits.push_back({path, line, std::string(content.substr(start, std::min(end, at + text.size() + around) - start))});
    from = end + 1;
  }
}

}  // namespace

SnapshotIndex::SnapshotIndex(const Home& home, const SnapshotRecord& snapshot)
    : directory_(folder_of(home, snapshot) + "/" + keeper_file::bundle + "/") {
  if (!snapshot.index) throw Error(Code::conflict, "the snapshot has no index of its files; take one with --index");
  manifest_ = decode<BundleManifest>(read_file(directory_ + stored_manifest), Encoding::json);
  manifest_.unmatched_patterns.clear();
}

BundleManifest SnapshotIndex::list(const std::string& path) const {
  const auto root = plain_path(path);
  const auto is_outside = [&](const auto& file) {
    return !root.empty() && !(file.name.exact() + "/").starts_with(root + "/");
  };
  auto part = manifest_;
  std::erase_if(part.files, is_outside);
  std::erase_if(part.omitted, is_outside);
  if (part.files.empty() && part.omitted.empty() && !root.empty())
    throw Error(Code::not_found, "the snapshot's index has no file at or beneath " + in_quotes(path), path, ENOENT);
  return part;
}

Fd SnapshotIndex::open(const BundleFile& file) const {
  return open_file(directory_ + file.sha256.value(), O_RDONLY | O_NOFOLLOW);
}

Fd SnapshotIndex::open(const std::string& path) const {
  const auto part = list(path);
  const auto is_it = [name = plain_path(path)](const auto& file) { return file.name.exact() == name; };
  const auto file = std::ranges::find_if(part.files, is_it);
  if (file != part.files.end() && file->sha256) return open(*file);
  const auto omitted = std::ranges::find_if(part.omitted, is_it);
  std::string problem = file == part.files.end() ? "is a folder" : "is a link to " + in_quotes(*file->link_target);
  if (omitted != part.omitted.end())
    problem =
        fmt::format("was left out of the index ({}); start a sandbox from the snapshot", name_of(omitted->reason));
  throw Error(Code::conflict, in_quotes(path) + " " + problem, path);
}

std::vector<SearchHit> SnapshotIndex::search(const std::string& path, const std::string& text, bool ignore_case,
                                             std::size_t limit) const {
  if (text.empty() || text.find('\n') != std::string::npos)
    throw Error(Code::invalid_argument, "give a text to search for, within one line");
  std::vector<SearchHit> hits;
  for (const auto& file : list(path).files) {
    if (!file.sha256 || hits.size() >= limit) continue;
    const auto content = read_file(path_of(open(file).get()), file.size);
    if (content.find('\0') != std::string::npos) continue;
    ignore_case ? search_text(file.name.path, content, lower_case(content), lower_case(text), limit, hits)
                : search_text(file.name.path, content, content, text, limit, hits);
  }
  return hits;
}

}  // namespace sandglass
