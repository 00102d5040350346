// The values of options.
#pragma once

#include "supervisor/spec/sandbox_spec.hpp"

namespace sandglass {

// A bare number means seconds, as it does for timeout(1).
Duration duration_option(const std::string& option, const std::string& text);
std::uint32_t count_option(const std::string& option, const std::string& text);
ByteSize size_option(const std::string& option, const std::string& text);
// Adds "KEY=VALUE" entries.
void add_pairs(StringMap& pairs, const std::string& option, const std::vector<std::string>& entries);
// The same, where a bare "KEY" takes its value from this process's environment.
void add_variables(StringMap& env, const std::vector<std::string>& entries);
// The value of each named variable of this process.
StringMap granted_secrets(const std::vector<std::string>& names);

}  // namespace sandglass
