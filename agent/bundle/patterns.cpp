#include "agent/bundle/patterns.hpp"

#include <fnmatch.h>

#include <algorithm>

#include "common/base/text.hpp"

namespace sandglass {

Patterns::Patterns(const std::vector<std::string>& patterns) : matched_(patterns.size()), by_depth_(1) {
  for (const auto& pattern : patterns) {
    auto& parts = parts_.emplace_back();
    for (const auto part : split(pattern, '/')) {
      if (part != ".") parts.emplace_back(part);
    }
    add(by_depth_[0], parts_.size() - 1, 0);
  }
}

void Patterns::add(Positions& positions, std::size_t pattern, std::size_t part) const {
  positions.emplace(pattern, part);
  if (part < parts_[pattern].size() && parts_[pattern][part] == "**") add(positions, pattern, part + 1);
}

Patterns::Answer Patterns::visit(const std::string& path) {
  const char* name = path.c_str() + (path.rfind('/') + 1);
  by_depth_.resize(static_cast<std::size_t>(std::ranges::count(path, '/')) + 1);
  Positions next;
  for (const auto& [pattern, part] : by_depth_.back()) {
    const auto& parts = parts_[pattern];
    if (part == parts.size() || parts[part] == "**") {
      add(next, pattern, part);
    } else if (parts[part] == name || ::fnmatch(parts[part].c_str(), name, 0) == 0) {
      add(next, pattern, part + 1);
    }
  }
  Answer answer{false, !next.empty()};
  for (const auto& [pattern, part] : next) {
    if (part == parts_[pattern].size()) matched_[pattern] = answer.matches = true;
  }
  by_depth_.push_back(std::move(next));
  return answer;
}

std::vector<std::uint16_t> Patterns::unmatched() const {
  std::vector<std::uint16_t> indexes;
  for (std::size_t i = 0; i < matched_.size(); ++i) {
    if (!matched_[i]) indexes.push_back(static_cast<std::uint16_t>(i));
  }
  return indexes;
}

}  // namespace sandglass
