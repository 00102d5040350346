// The vector instructions of x86 that some hosts have, and that the hottest loops use where they do.
#pragma once

#ifdef __x86_64__
#include <immintrin.h>

#include <cstdint>

// For gnu::target. An emulated guest never has these.
#define SANDGLASS_AVX512 "avx512bw,avx512vbmi,avx512vbmi2,popcnt"

namespace sandglass::mask {

inline bool has_avx512() {
  return __builtin_cpu_supports("avx512vbmi2") && __builtin_cpu_supports("avx512vbmi") &&
         __builtin_cpu_supports("avx512bw");
}

[[gnu::target(SANDGLASS_AVX512)]] inline std::uint64_t bytes_equal(__m512i bytes, char wanted) {
  return _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8(wanted));
}

}  // namespace sandglass::mask
#endif
