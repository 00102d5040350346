// The keeper reads what a hostile guest writes, so it keeps as little power as it can.
#pragma once

#include <optional>

namespace sandglass {

struct HostUser;

// Before QEMU starts, which inherits this.
void give_up_privileges(const std::optional<HostUser>& user);
// Once QEMU has started: the keeper needs to run nothing more.
void close_system_calls();

}  // namespace sandglass
