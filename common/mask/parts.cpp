#include "common/mask/parts.hpp"

#include <algorithm>
#include <optional>

#include "common/base/text.hpp"
#include "common/mask/escapes.hpp"
#include "common/mask/forms.hpp"

namespace sandglass::mask {
namespace {

constexpr auto npos = std::string_view::npos;

// Default passwords, and what every credentials file of its kind says. Shorter words need no entry.
constexpr std::string_view common_texts =
    "|password|passphrase|postgres|postgresql|changeme|changeit|username|database|localhost|administrator|anonymous"
    "|rabbitmq|keycloak|elasticsearch|opensearch|clickhouse|cassandra|influxdb|minioadmin|wordpress|sqlserver"
    "|production|development|staging|external|internal|disabled|required|optional|readonly|standard|security"
    "|kubernetes|container|registry|application|example.com|127.0.0.1|placeholder|undefined|x-oauth-basic"
    "|service_account|authorized_user|external_account|googleapis.com|https://accounts.google.com/o/oauth2/auth"
    "|https://oauth2.googleapis.com/token|https://www.googleapis.com/oauth2/v1/certs"
    "|apiversion: v1|kind: config|kind: secret|type: opaque|preferences: {}|proc-type: 4,encrypted|";

constexpr Alphabet name_bytes = base64url_digits.with(". ");

bool is_armour(std::string_view line) {
  return (line.starts_with("-----BEGIN ") || line.starts_with("-----END ")) && line.find("-----", 5) == line.size() - 5;
}

bool is_secret(std::string_view part) {
  return part.size() >= shortest_derived && common_texts.find('|' + lower_case(part) + '|') == npos;
}

// Armour, a rule, "[section]" or "key:".
bool is_structure(std::string_view line) {
  if (is_armour(line) || line.find_first_not_of("-=#*_/{}[](),; ") == npos) return true;
  if (line.starts_with('[')) return line.substr(1 + name_bytes.run(line.substr(1))) == "]";
  return line.substr(name_bytes.run(line)) == ":";
}

// The part of a URL between "://" and its path.
std::optional<std::string_view> authority_of(std::string_view value) {
  static constexpr Alphabet scheme_bytes = alphanumerics.with("+-.:");
  const std::size_t slashes = scheme_bytes.run(value);
  if (slashes == 0 || !value.substr(slashes - 1).starts_with("://") || value.find('\n') != npos) return std::nullopt;
  const std::string_view rest = value.substr(slashes + 2);
  // People leave a slash in a password unescaped, so one that follows a colon and no port does not end the authority.
  const std::size_t colon = rest.find(':');
  const std::size_t slash = rest.find('/');
  const bool in_password = colon < slash && colon + 1 + digits.run(rest.substr(colon + 1)) != slash;
  const std::size_t at_sign = rest.find('@');
  return rest.substr(0, in_password && at_sign != npos ? rest.find('/', at_sign) : slash);
}

// A user with no password is a token.
std::optional<std::string_view> password_of(std::string_view value) {
  const auto authority = authority_of(value);
  if (!authority || authority->find('@') == npos) return std::nullopt;
  const std::string_view user = authority->substr(0, authority->rfind('@'));
  if (user.find(':') != npos) return user.substr(user.find(':') + 1);
  return user.size() >= long_prefix ? std::optional(user) : std::nullopt;
}

// The strings that are not keys, still escaped.
std::vector<std::string_view> json_strings(std::string_view json) {
  std::vector<std::string_view> strings;
  for (std::size_t open = json.find('"'); open != npos;) {
    std::size_t close = open + 1;
    while (close < json.size() && json[close] != '"') close += json[close] == '\\' ? 2 : 1;
    if (close >= json.size()) break;
    const std::string_view after = json.substr(close + 1);
    if (!after.substr(blanks.run(after)).starts_with(':')) strings.push_back(json.substr(open + 1, close - open - 1));
    open = json.find('"', close + 1);
  }
  return strings;
}

// The length of the start of `value` that other values of its kind share.
std::size_t boilerplate_length(std::string_view value) {
  const auto start_of = [&](std::string_view part) { return static_cast<std::size_t>(part.data() - value.data()); };
  if (const auto password = password_of(value)) return start_of(*password);
  if (const auto authority = authority_of(value)) return start_of(*authority) + authority->size();
  if (is_json(value)) {
    const auto strings = json_strings(value);
    const auto first = std::ranges::find_if(strings, is_secret);
    return first == strings.end() ? value.size() : start_of(*first);
  }
  const auto lines = secret_lines(value);
  return lines.empty() ? 0 : start_of(lines[0]) + telling_length_of_line(lines[0]) - shortest_derived;
}

}  // namespace

bool is_json(std::string_view value) {
  if (!value.starts_with('{') && !value.starts_with('[')) return false;
  return trim(value.substr(1)).find_first_of("\"{[") == 0 && (value.ends_with('}') || value.ends_with(']'));
}

std::vector<std::string> secret_parts(std::string_view value) {
  std::vector<std::string> parts;
  const auto add = [&](std::string_view part) {
    if (is_secret(trim(part)) && std::ranges::find(parts, trim(part)) == parts.end()) parts.emplace_back(trim(part));
  };
  if (const auto password = password_of(value)) {
    add(*password);
    add(unescaped(*password, '%'));
  } else if (is_json(value)) {
    for (const std::string_view string : json_strings(value)) add(unescaped(string, '\\'));
  }
  return parts;
}

std::vector<std::string_view> secret_lines(std::string_view value) {
  if (value.find('\n') == npos || is_json(value)) return {};
  std::vector<std::string_view> lines = split(value, '\n');
  std::ranges::transform(lines, lines.begin(), trim);
  std::erase_if(lines, [](std::string_view line) { return !is_secret(line) || is_structure(line); });
  return lines;
}

std::size_t telling_length(std::string_view value) {
  return std::max(long_prefix, boilerplate_length(value) + shortest_derived);
}

// In "name = value" and "name: value" the name is boilerplate.
std::size_t telling_length_of_line(std::string_view line) {
  const std::size_t name = name_bytes.run(line);
  const std::size_t value = line.find_first_not_of(":= ", name);
  const bool assigns = value != npos && value > name;
  return std::min(line.size(), std::max(long_prefix, assigns ? value + shortest_derived : 0));
}

}  // namespace sandglass::mask
