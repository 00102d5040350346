// What a fuzz target defines. main.cpp passes it libFuzzer's inputs.
#pragma once

#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

namespace sandglass {

// Well-formed inputs to start from.
std::vector<std::string> fuzz_seeds();

// Refusing the input with an Error is fine. Any other exception, a crash, a hang or a large allocation is a fault.
void fuzz(std::string_view input);

inline void require(bool holds) {
  if (!holds) std::abort();
}

}  // namespace sandglass
