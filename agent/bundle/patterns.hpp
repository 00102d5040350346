// Matches a walk against bundle patterns. `*`, `?` and `[...]` stay within a name and match a leading dot too;
// `**` stands for any number of folders. A folder that matches brings in all that is beneath it.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

namespace sandglass {

class Patterns {
 public:
  struct Answer {
    bool matches;
    bool worth_entering;
  };

  explicit Patterns(const std::vector<std::string>& patterns);

  // Paths must come in the order of a depth-first walk.
  Answer visit(const std::string& path);
  std::vector<std::uint16_t> unmatched() const;

 private:
  // A pattern and how many of its parts have been matched.
  using Positions = std::set<std::pair<std::size_t, std::size_t>>;

  void add(Positions& positions, std::size_t pattern, std::size_t part) const;

  std::vector<std::vector<std::string>> parts_;
  std::vector<bool> matched_;
  std::vector<Positions> by_depth_;
};

}  // namespace sandglass
