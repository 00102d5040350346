#include "supervisor/client/ignore.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <utility>

#include "common/base/error.hpp"
#include "common/base/fd.hpp"
#include "common/base/text.hpp"
#include "common/base/units.hpp"

namespace sandglass {
namespace {

// For all the files that apply to one path, so that nesting cannot multiply memory or time.
constexpr ByteSize rules_limit = 1_MiB;
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

std::string read_ignore_file(int root, const std::string& path, std::size_t bytes_allowed) {
  // Opening a pipe or a device could block or have effects, so the kind of file is learned first.
  const Fd place = open_beneath(root, path, O_PATH);
  if (!place && (errno == ENOENT || errno == ENOTDIR || errno == ELOOP)) return {};
  struct stat status{};
  if (!place || ::fstat(place.get(), &status) != 0) throw_errno("read", printable(path));
  if (!S_ISREG(status.st_mode)) return {};
  if (std::cmp_greater(status.st_size, bytes_allowed)) {
    const auto message =
        fmt::format("{} and the ignore files above it exceed {}", printable(path), to_text(rules_limit));
    throw Error(Code::payload_too_large, message, path);
  }
  const Fd file = open_beneath(root, path, O_RDONLY | O_NONBLOCK);
  if (!file) throw_errno("read", printable(path));
  std::string content(static_cast<std::size_t>(status.st_size), '\0');
  content.resize(read_fully(file.get(), content));
  return content;
}

// A space after a backslash stays.
std::string_view without_trailing_spaces(std::string_view line) {
  std::size_t end = 0;
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (line[at] == ' ') continue;
    if (line[at] == '\\') ++at;
    end = at + 1;
  }
  return line.substr(0, end);
}

}  // namespace

IgnoreRules::IgnoreRules(int root_directory) : root_(root_directory) {
  Folder root{.bytes_allowed = rules_limit.bytes};
  add_rules(".git/info/exclude", root, &Folder::git);
  enter(std::move(root));
}

bool IgnoreRules::ignores(const std::string& path, bool is_directory) {
  move_to_parent_of(path);
  const auto names = split(path, '/');
  if (names.empty()) return false;
  if (const auto ignored = verdict(&Folder::sandglass, names, is_directory)) return *ignored;
  return std::ranges::count(names, ".git") == 0 && verdict(&Folder::git, names, is_directory).value_or(false);
}

std::optional<IgnoreRules::Rule> IgnoreRules::parse_rule(std::string_view line) {
  if (line.ends_with('\r')) line.remove_suffix(1);
  line = without_trailing_spaces(line.substr(0, line.find('\0')));
  if (line.empty() || line.starts_with('#')) return std::nullopt;
  const bool negated = line.starts_with('!');
  if (negated) line.remove_prefix(1);
  const bool directories_only = line.ends_with('/');
  if (directories_only) line.remove_suffix(1);
  const bool anchored = line.find('/') != std::string_view::npos;
  if (line.starts_with('/')) line.remove_prefix(1);
  auto glob = Glob::parse(line);
  if (!glob) return std::nullopt;
  return Rule{std::move(*glob), negated, directories_only, anchored};
}

void IgnoreRules::add_rules(const std::string& file, Folder& folder, Rules Folder::* kind) const {
  auto content = read_ignore_file(root_, folder.path + file, folder.bytes_allowed);
  folder.bytes_allowed -= content.size();
  if (content.starts_with(byte_order_mark)) content.erase(0, byte_order_mark.size());
  for (const auto line : split(content, '\n')) {
    if (auto rule = parse_rule(line)) (folder.*kind).push_back(std::move(*rule));
  }
}

void IgnoreRules::enter(Folder folder) {
  add_rules(".gitignore", folder, &Folder::git);
  add_rules(".sandglassignore", folder, &Folder::sandglass);
  folders_.push_back(std::move(folder));
}

void IgnoreRules::move_to_parent_of(const std::string& path) {
  while (!path.starts_with(folders_.back().path)) folders_.pop_back();
  for (auto slash = path.find('/', folders_.back().path.size()); slash != std::string::npos;
       slash = path.find('/', slash + 1)) {
    enter({path.substr(0, slash + 1), folders_.back().bytes_allowed});
  }
}

// The last matching rule of the deepest file decides.
std::optional<bool> IgnoreRules::verdict(Rules Folder::* kind, Names names, bool is_directory) const {
  for (auto depth = std::min(folders_.size(), names.size()); depth-- > 0;) {
    const auto& rules = folders_[depth].*kind;
    const auto decisive = std::find_if(rules.rbegin(), rules.rend(), [&](const Rule& rule) {
      if (rule.directories_only && !is_directory) return false;
      return rule.glob.matches(rule.anchored ? names.subspan(depth) : names.last(1));
    });
    if (decisive != rules.rend()) return !decisive->negated;
  }
  return std::nullopt;
}

}  // namespace sandglass
