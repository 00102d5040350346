// What must differ between VMs that were restored from the same memory.
#pragma once

#include <cstdint>

namespace sandglass {

struct Hello;

// Once, at boot: makes the files that hold the identity replaceable.
void prepare_identity();
// Again after /proc is mounted afresh.
void cover_boot_id();
// Reseeds the kernel's random generator, then sets the clock, host name, machine id and boot id.
void take_identity(const Hello& hello);
void set_clock(std::int64_t unix_microseconds);

}  // namespace sandglass
