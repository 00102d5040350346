#pragma once

#include <doctest/doctest.h>

#include "supervisor/policy/sizes.hpp"

namespace sandglass {

inline Config config_of(const std::string& yaml) { return parse_config("config.yaml", yaml); }
inline Timestamp at(const char* time) { return parse_timestamp(time); }

constexpr HostRoom roomy_host{1024_GiB, 4096_GiB, 512_GiB, 2048_GiB};

// Such as "CONFLICT: why", or nothing if `work` does not throw.
inline std::string refusal_of(const std::function<void()>& work) {
  try {
    work();
    return {};
  } catch (const Error& error) {
    return std::string(code_name(error.code())) + ": " + error.what();
  }
}

}  // namespace sandglass

#define CHECK_HAS(text, part)                             \
  do {                                                    \
    const std::string whole(text);                        \
    CHECK_MESSAGE(whole.find(part) != whole.npos, whole); \
  } while (false)
#define CHECK_REFUSED(work, part) CHECK_HAS(refusal_of([&] { work; }), part)
