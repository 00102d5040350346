// What a guest sees of the host's processor.
#pragma once

#include <cstdint>
#include <string>

namespace sandglass {

std::string cpu_model();
// The rate of the time-stamp counter, which takes a moment to measure. 0 on a processor that has none.
std::uint64_t tsc_khz();

}  // namespace sandglass
