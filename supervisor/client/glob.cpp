#include "supervisor/client/glob.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace sandglass {
namespace {

using ByteSet = std::bitset<256>;
using namespace std::string_view_literals;

struct NamedClass {
  std::string_view name;
  std::string_view ranges;  // Pairs of a first and a last byte.
};

constexpr auto named_classes = std::to_array<NamedClass>({
    {"alnum", "09AZaz"},
    {"alpha", "AZaz"},
    {"blank", "\t\t  "},
    {"cntrl", "\0\x1f\x7f\x7f"sv},
    {"digit", "09"},
    {"graph", "!~"},
    {"lower", "az"},
    {"print", " ~"},
    {"punct", "!/:@[`{~"},
    {"space", "\t\n\r\r  "},
    {"upper", "AZ"},
    {"xdigit", "09AFaf"},
});

bool skip(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::optional<unsigned char> take_literal(std::string_view& text) {
  skip(text, "\\");
  if (text.empty()) return std::nullopt;
  const auto byte = static_cast<unsigned char>(text.front());
  text.remove_prefix(1);
  return byte;
}

void add_range(ByteSet& set, unsigned char first, unsigned char last) {
  for (unsigned byte = first; byte <= last; ++byte) set.set(byte);
}

// Takes `[:name:]`, if that is what `text` starts with. No name is long, so the search for the end can be short.
std::optional<std::string_view> take_class_name(std::string_view& text) {
  const auto end = text.substr(0, 64).find(']');
  if (!text.starts_with("[:") || end == std::string_view::npos || end < 3 || text[end - 1] != ':') return std::nullopt;
  const auto name = text.substr(2, end - 3);
  text.remove_prefix(end + 1);
  return name;
}

bool add_named_class(ByteSet& set, std::string_view name) {
  const auto* row = std::ranges::find(named_classes, name, &NamedClass::name);
  if (row == named_classes.end()) return false;
  for (std::size_t at = 0; at < row->ranges.size(); at += 2) add_range(set, row->ranges[at], row->ranges[at + 1]);
  return true;
}

// Takes a byte, a range or a named class. False if it is malformed.
bool take_class_member(std::string_view& text, ByteSet& set) {
  if (const auto name = take_class_name(text)) return add_named_class(set, *name);
  const auto first = take_literal(text);
  if (!first) return false;
  set.set(*first);
  if (text.starts_with("-]") || !skip(text, "-")) return true;
  const auto last = take_literal(text);
  if (last) add_range(set, *first, *last);
  return last.has_value();
}

// Takes what follows a `[`. The first member may be a `]`.
std::optional<ByteSet> take_class(std::string_view& text) {
  const bool negated = skip(text, "!") || skip(text, "^");
  ByteSet set;
  do {
    if (!take_class_member(text, set)) return std::nullopt;
  } while (!skip(text, "]"));
  return negated ? ~set : set;
}

// Bytes against a name's tokens, or names against a path's segments. After a mismatch only the latest wildcard needs
// to take more, since whatever an earlier one could take instead, the latest can take too.
bool match_sequence(const auto& pattern, const auto& items, auto is_wildcard, auto fits) {
  std::size_t at = 0;
  std::size_t resume_at = 0;  // Just after the latest wildcard, or 0.
  std::size_t resume_item = 0;
  for (std::size_t item = 0; item < items.size();) {
    if (at < pattern.size() && is_wildcard(pattern[at])) {
      resume_at = ++at;
      resume_item = item;
    } else if (at < pattern.size() && fits(pattern[at], items[item])) {
      ++at;
      ++item;
    } else if (resume_at > 0) {
      at = resume_at;
      item = ++resume_item;
    } else {
      return false;
    }
  }
  return std::ranges::all_of(std::span(pattern).subspan(at), is_wildcard);
}

}  // namespace

std::optional<Glob> Glob::parse(std::string_view pattern) {
  Glob glob;
  std::vector<Token> tokens;
  while (!pattern.empty()) {
    const bool escaped = pattern.starts_with('\\');
    const auto token = glob.take_token(pattern);
    if (!token) return std::nullopt;
    if (*token == '/') {
      glob.add_segment(std::exchange(tokens, {}), !escaped);
    } else {
      tokens.push_back(*token);
    }
  }
  glob.add_segment(std::move(tokens), false);
  return glob;
}

std::optional<Glob::Token> Glob::take_token(std::string_view& pattern) {
  if (skip(pattern, "*")) return star;
  if (skip(pattern, "?")) return any_byte;
  if (!skip(pattern, "[")) return take_literal(pattern);
  const auto set = take_class(pattern);
  if (!set) return std::nullopt;
  classes_.push_back(*set);
  return first_class + classes_.size() - 1;
}

// Only before a plain slash can `**` stand for no name at all. Elsewhere it is read as `*` and then `**`.
void Glob::add_segment(std::vector<Token> tokens, bool may_vanish) {
  const bool spans_names = tokens.size() > 1 && std::ranges::count(tokens, star) == std::ssize(tokens);
  if (!spans_names || !may_vanish) segments_.push_back({std::move(tokens)});
  if (spans_names) segments_.push_back({.spans_names = true});
}

bool Glob::matches(std::span<const std::string_view> names) const {
  return match_sequence(
      segments_, names, [](const Segment& segment) { return segment.spans_names; },
      [this](const Segment& segment, std::string_view name) { return matches_name(segment, name); });
}

bool Glob::matches_name(const Segment& segment, std::string_view name) const {
  const auto fits = [this](Token token, unsigned char byte) {
    return token == byte || token == any_byte || (token >= first_class && classes_[token - first_class][byte]);
  };
  return match_sequence(segment.tokens, name, [](Token token) { return token == star; }, fits);
}

}  // namespace sandglass
