// The architectures of guests, by Debian's names for them.
#pragma once

#include <string_view>

namespace sandglass {

constexpr const char* amd64 = "amd64";
constexpr const char* arm64 = "arm64";

#if defined(__aarch64__)
constexpr const char* host_architecture = arm64;
#else
constexpr const char* host_architecture = amd64;
#endif

constexpr const char* other_architecture(std::string_view one) { return one == amd64 ? arm64 : amd64; }

}  // namespace sandglass
