// What an upload leaves out. `.gitignore` files and `.git/info/exclude` count as they do for git, except that they do
// not apply to `.git` or inside it. `.sandglassignore` files are written the same way and outrank all of those.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "supervisor/client/glob.hpp"

namespace sandglass {

// The folder may be a stranger's: an ignore file that is a link, or not a regular file, counts as absent. One that
// cannot be read, or is too large, throws, since going on would upload what its owner meant to keep.
class IgnoreRules {
 public:
  // `root_directory` must stay open.
  explicit IgnoreRules(int root_directory);

  // `path` is relative to the root, and none of its parents is ignored. Depth-first order reads each file only once.
  bool ignores(const std::string& path, bool is_directory);

 private:
  struct Rule {
    Glob glob;
    bool negated;
    bool directories_only;
    bool anchored;  // Matched against the path from its file's folder, not against the last name alone.
  };
  using Rules = std::vector<Rule>;
  using Names = std::span<const std::string_view>;

  struct Folder {
    std::string path;  // Empty, or with a final slash.
    std::size_t bytes_allowed;
    Rules git;
    Rules sandglass;
  };

  static std::optional<Rule> parse_rule(std::string_view line);
  void add_rules(const std::string& file, Folder& folder, Rules Folder::* kind) const;
  void enter(Folder folder);
  void move_to_parent_of(const std::string& path);
  std::optional<bool> verdict(Rules Folder::* kind, Names names, bool is_directory) const;

  int root_;
  std::vector<Folder> folders_;  // From the root down.
};

}  // namespace sandglass
