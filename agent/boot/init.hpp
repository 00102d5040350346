// What an init system would do, so that any root filesystem boots.
#pragma once

#include <string>

namespace sandglass {

// Holds the files that the agent keeps for the guest. It is in memory, so a full disk does not stop them changing.
constexpr const char* run_directory = "/run/sandglass";

// The agent's own program, which it copies there from the initramfs.
constexpr const char* agent_program = "/run/sandglass/agent";
// Holds what an image tells the agent.
constexpr const char* image_directory = "/etc/sandglass";

bool is_guest();
// Whether the kernel's command line says that this boot is for a "probe" or for a "template".
bool boots_for(std::string_view purpose);

// From the initramfs to a running system on the VM's disk.
void start_system();
// The kernel never kills its first process. Commands inherit a score that makes them its first choice.
void offer_commands_to_oom_killer();
// Blocked rather than ignored, since a child can unblock all with one call.
void block_signals();

void mount_filesystem(const char* type, const char* target, unsigned long flags, const char* options = nullptr);
void change_root(const std::string& folder);
void bind_mount(const char* source, const char* target);

}  // namespace sandglass
