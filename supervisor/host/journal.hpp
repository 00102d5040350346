// What the supervisor has to tell its operator. It goes to standard error, a printable line at a time.
#pragma once

#include <cstdio>

#include "common/base/text.hpp"

namespace sandglass {

inline void journal(std::string_view line) { std::fprintf(stderr, "sandglass: %s\n", printable(line).c_str()); }

// For work that is tried again later, or that must not take its caller down. Returns whether it succeeded.
bool or_journal(const std::string& subject, const auto& work) {
  try {
    work();
    return true;
  } catch (const std::exception& error) {
    journal(subject + ": " + error.what());
    return false;
  }
}

}  // namespace sandglass
