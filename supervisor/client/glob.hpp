// A path pattern as git reads one: `*`, `?` and `[...]` within a name, `**` for any number of names, and `\` to escape.
// Matching takes time proportional to the pattern's length times the path's, at worst.
#pragma once

#include <bitset>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace sandglass {

class Glob {
 public:
  // Empty for a malformed pattern, which in git matches nothing.
  static std::optional<Glob> parse(std::string_view pattern);

  // `names` are the parts of a path.
  bool matches(std::span<const std::string_view> names) const;

 private:
  // A byte's value, a wildcard, or `first_class` plus an index into `classes_`.
  using Token = std::uint32_t;
  static constexpr Token star = 256;
  static constexpr Token any_byte = 257;
  static constexpr Token first_class = 258;

  struct Segment {
    std::vector<Token> tokens;
    bool spans_names = false;
  };

  std::optional<Token> take_token(std::string_view& pattern);
  void add_segment(std::vector<Token> tokens, bool may_vanish);
  bool matches_name(const Segment& segment, std::string_view name) const;

  std::vector<Segment> segments_;
  std::vector<std::bitset<256>> classes_;
};

}  // namespace sandglass
