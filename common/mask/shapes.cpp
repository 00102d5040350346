#include "common/mask/shapes.hpp"

#include <array>

#include "common/mask/escapes.hpp"
#include "common/mask/visible_text.hpp"

namespace sandglass::mask {
namespace {

using Kind = Shape::Kind;
using Verdict = Sighting::Verdict;

constexpr auto npos = std::string_view::npos;
constexpr std::size_t longest_token_prefix = 16;

bool equal_ignoring_case(std::string_view text, std::string_view lower) {
  return std::ranges::equal(text, lower, {}, to_lower);
}

std::string_view last(std::string_view text, std::size_t count) {
  return text.substr(text.size() - std::min(count, text.size()));
}

// Colour codes and escapes such as \n and %3D end in a letter or digit without being part of a word.
bool ends_in_word(std::string_view before, const Alphabet& word) {
  if (before.empty() || !word.has(before.back())) return false;
  const std::string_view recent = last(before, longest_colour_code);
  for (std::size_t code = recent.find('\x1b'); code != npos; code = recent.find('\x1b', code + 1)) {
    if (colour_code_length(recent.substr(code)) == recent.size() - code) return false;
  }
  return std::ranges::none_of(std::array{2, 3, 6}, [&](std::size_t length) {
    const std::string_view rest = last(before, length);
    return escape_sign_set.has(rest[0]) && read_unit(rest, {rest[0]}, Stream::ended).length == length;
  });
}

bool ends_in_separator(std::string_view before) {
  constexpr std::array<std::string_view, 4> separators{"?", "&", "&amp;", "\\u0026"};
  return std::ranges::any_of(separators, [&](std::string_view separator) { return before.ends_with(separator); });
}

bool may_follow(const Shape& shape, std::string_view before) {
  if (shape.kind == Kind::token) return !ends_in_word(before, alphanumerics);
  if (shape.kind == Kind::jwt) return !ends_in_word(before, base64url_digits);
  return shape.kind != Kind::parameter || shape.prefix.starts_with(',') || ends_in_separator(before);
}

// Reads on from a prefix, and notes whether it ever had to look past the end of the text.
class ShapeReader {
 public:
  ShapeReader(const Shape& shape, std::string_view text, std::size_t prefix_end)
      : shape_(shape), text_(text), at_(prefix_end), begin_(text.size()) {}

  Sighting read(Stream stream) {
    const bool found = matches();
    if (ran_out_ && stream == Stream::open) return {Verdict::undecided, begin_};
    return found ? Sighting{Verdict::yes, begin_, at_, shape_.alphabet} : Sighting{};
  }

 private:
  bool matches() {
    switch (shape_.kind) {
      case Kind::token:
        return credential(at_ - shape_.prefix.size(), shape_.least);
      case Kind::jwt:
        return jwt();
      case Kind::parameter:
        return credential(at_, shape_.least);
      case Kind::header:
        return header_name() && header_value();
      case Kind::url:
        return url_password();
      case Kind::private_key:
        return private_key_label();
    }
    return false;
  }

  bool credential(std::size_t begin, std::size_t least) {
    begin_ = begin;
    return take(*shape_.alphabet, least).size() == least;
  }

  bool jwt() {
    begin_ = at_ - shape_.prefix.size();
    return take(base64url_digits, 2048).size() >= shape_.least && skip(".") && credential(begin_, shape_.least);
  }

  // As curl, JSON, Python, Ruby and Go print it.
  bool header_name() {
    static constexpr Alphabet quotes = Alphabet().with("\"'\\]");
    static constexpr Alphabet lead_in = quotes.with(" \t>[");
    if (!skip("ation")) return false;
    const bool quoted = !take(quotes, 4).empty();
    if (!skip(":") && !(quoted && (skip("=") || skip(" =") || skip(",")))) return false;
    take(lead_in, 16);
    return true;
  }

  // Prose such as "authorization: denied by policy" has no known scheme and no long word.
  bool header_value() {
    constexpr std::size_t long_word = 20;
    for (const char* scheme : {"bearer ", "basic ", "token ", "negotiate ", "ntlm ", "apikey ", "bot "}) {
      if (skip(scheme)) return credential(at_, shape_.least);
    }
    return credential(at_, long_word) || (skip(" ") && credential(at_, long_word));
  }

  bool url_password() {
    static constexpr Alphabet user_bytes = alphanumerics.with("-._~%!$&*+=@");
    static constexpr Alphabet password_bytes = user_bytes.with(":;,#^()[]{}|\\");
    take(user_bytes, 256);
    if (!skip(":")) return false;
    begin_ = at_;
    const std::string_view rest = take(password_bytes, 4096);
    const std::size_t length = rest.rfind('@');
    if (length == npos) return false;
    at_ = begin_ + length;
    return rest.find_first_not_of('*') < length;
  }

  bool private_key_label() {
    static constexpr Alphabet label_bytes = capitals_and_digits.with(" ");
    if (take(label_bytes, 40).find("PRIVATE KEY") == npos || !skip("-----")) return false;
    begin_ = at_;
    return true;
  }

  std::string_view take(const Alphabet& alphabet, std::size_t most) {
    const std::string_view taken = text_.substr(at_, alphabet.run(text_.substr(at_, most)));
    at_ += taken.size();
    ran_out_ |= at_ == text_.size() && taken.size() < most;
    return taken;
  }

  bool skip(std::string_view lower) {
    const std::string_view next = text_.substr(at_, lower.size());
    if (!equal_ignoring_case(next, lower.substr(0, next.size()))) return false;
    ran_out_ |= next.size() < lower.size();
    if (next.size() == lower.size()) at_ += lower.size();
    return next.size() == lower.size();
  }

  const Shape& shape_;
  std::string_view text_;
  std::size_t at_;
  std::size_t begin_;
  bool ran_out_ = false;
};

}  // namespace

Sighting look_for(const Shape& shape, std::string_view text, std::size_t prefix_end, Stream stream) {
  const std::string_view prefix = last(text.substr(0, prefix_end), shape.prefix.size());
  if (shape.ignores_case() ? !equal_ignoring_case(prefix, shape.prefix) : prefix != shape.prefix) return {};
  if (!may_follow(shape, text.substr(0, prefix_end - prefix.size()))) return {};
  return ShapeReader(shape, text, prefix_end).read(stream);
}

std::size_t unfinished_prefix(std::string_view text) {
  for (std::size_t start = text.size() - last(text, longest_token_prefix).size(); start < text.size(); ++start) {
    if (ends_in_word(text.substr(0, start), alphanumerics)) continue;
    for (const Shape& shape : all_shapes()) {
      if (shape.prefix[0] != text[start] || (shape.kind != Kind::token && shape.kind != Kind::jwt)) continue;
      if (shape.prefix.starts_with(text.substr(start)) && may_follow(shape, text.substr(0, start))) return start;
    }
  }
  return text.size();
}

}  // namespace sandglass::mask
