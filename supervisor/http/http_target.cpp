#include "supervisor/http/http_target.hpp"

#include <fmt/core.h>

#include <cctype>
#include <utility>

#include "common/base/text.hpp"

namespace sandglass {
namespace {

std::string percent_encode(std::string_view bytes) {
  std::string text;
  for (const char byte : bytes) {
    const auto value = static_cast<unsigned char>(byte);
    if ((value < 0x80 && std::isalnum(value) != 0) || std::string_view("-._~/").find(byte) != std::string_view::npos) {
      text += byte;
    } else {
      text += fmt::format("%{:02X}", value);
    }
  }
  return text;
}

char escaped_byte(std::string_view escape) {
  unsigned char value = 0;
  if (escape.size() != 3 || std::from_chars(escape.begin() + 1, escape.end(), value, 16).ptr != escape.end()) {
    throw Error(Code::invalid_argument,
                fmt::format("the URL has the bad escape {}; write a percent sign as %25", in_quotes(escape)));
  }
  return static_cast<char>(value);
}

std::pair<std::string_view, std::string_view> cut_at(std::string_view text, char separator) {
  const auto at = text.find(separator);
  if (at == std::string_view::npos) return {text, {}};
  return {text.substr(0, at), text.substr(at + 1)};
}

}  // namespace

std::string percent_decode(std::string_view text, char plus) {
  std::string bytes;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '%') {
      bytes += escaped_byte(text.substr(at, 3));
      at += 2;
    } else {
      bytes += text[at] == '+' ? plus : text[at];
    }
  }
  return bytes;
}

RequestTarget RequestTarget::parse(std::string_view text) {
  const auto [path, pairs] = cut_at(text, '?');
  RequestTarget target;
  for (const auto segment : split(path, '/')) target.segments.push_back(percent_decode(segment, '+'));
  for (const auto pair : split(pairs, '&')) {
    const auto [name, value] = cut_at(pair, '=');
    if (!target.query.emplace(percent_decode(name, ' '), percent_decode(value, ' ')).second) {
      throw Error(Code::invalid_argument, fmt::format("the query parameter {} appears twice", in_quotes(name)));
    }
  }
  return target;
}

std::optional<StringMap> RequestTarget::match(std::string_view pattern) const {
  const auto parts = split(pattern, '/');
  if (parts.size() != segments.size()) return std::nullopt;
  StringMap parameters;
  for (std::size_t index = 0; index < parts.size(); ++index) {
    const auto part = parts[index];
    if (part.starts_with('{')) {
      parameters.emplace(part.substr(1, part.size() - 2), segments[index]);
    } else if (part != segments[index]) {
      return std::nullopt;
    }
  }
  return parameters;
}

std::string encode_target(std::string_view path, const StringMap& query) {
  auto text = percent_encode(path);
  char separator = '?';
  for (const auto& [name, value] : query) {
    text += std::exchange(separator, '&') + percent_encode(name) + '=' + percent_encode(value);
  }
  return text;
}

}  // namespace sandglass
