#include "supervisor/cli/values.hpp"

#include <fmt/core.h>

#include <cstdlib>

#include "common/base/text.hpp"

namespace sandglass {
namespace {

auto parsed_option(const std::string& option, const std::string& text, auto parse) {
  try {
    return parse(text);
  } catch (const Error& error) {
    throw Error(Code::invalid_argument, option + ": " + error.what());
  }
}

}  // namespace

Duration duration_option(const std::string& option, const std::string& text) {
  const bool is_number = !text.empty() && text.find_first_not_of("0123456789.") == std::string::npos;
  return parsed_option(option, is_number ? text + "s" : text, parse_duration);
}

std::uint32_t count_option(const std::string& option, const std::string& text) {
  if (const auto count = parse_integer<std::uint32_t>(text)) return *count;
  throw Error(Code::invalid_argument, option + ": " + in_quotes(text) + " is not a whole number");
}

ByteSize size_option(const std::string& option, const std::string& text) {
  return parsed_option(option, text, parse_size);
}

void add_pairs(StringMap& pairs, const std::string& option, const std::vector<std::string>& entries) {
  for (const auto& entry : entries) {
    const auto equals = entry.find('=');
    if (equals == std::string::npos)
      throw Error(Code::invalid_argument, fmt::format("{} {} needs KEY=VALUE", option, in_quotes(entry)));
    pairs[entry.substr(0, equals)] = entry.substr(equals + 1);
  }
}

void add_variables(StringMap& env, const std::vector<std::string>& entries) {
  for (const auto& entry : entries) {
    const char* own = entry.find('=') == std::string::npos ? std::getenv(entry.c_str()) : nullptr;
    add_pairs(env, "--env", {own == nullptr ? entry : entry + "=" + own});
  }
}

StringMap granted_secrets(const std::vector<std::string>& names) {
  StringMap values;
  for (const auto& name : names) {
    if (const auto equals = name.find('='); equals != std::string::npos) {
      throw Error(Code::invalid_argument, fmt::format("a secret's value is never an argument, where others can see it; "
                                                      "export {0} and give only its name",
                                                      printable(name.substr(0, equals))));
    }
    const char* value = std::getenv(name.c_str());
    if (value == nullptr) {
      throw Error(Code::secret_not_granted,
                  fmt::format("the secret {} is not in the environment; export it", printable(name)));
    }
    values[name] = value;
  }
  return values;
}

}  // namespace sandglass
