// What an init system would do, so that any root filesystem boots.
#pragma once

namespace sandglass {

// Holds the files that the agent keeps for the guest. It is in memory, so a full disk does not stop them changing.
constexpr const char* run_directory = "/run/sandglass";

// From the initramfs to a running system on the VM's disk.
void start_system();

void mount_filesystem(const char* type, const char* target, unsigned long flags, const char* options = nullptr);
void bind_mount(const char* source, const char* target);

}  // namespace sandglass
