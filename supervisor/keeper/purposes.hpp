// What a keeper can be started for.
#pragma once

namespace sandglass {

struct Premises;

// These two leave their outcome in keeper_file::status.
[[noreturn]] void serve_sandbox(Premises& premises);
// Boots an image that sees no user's code and no secret. For a template, warms it up and saves it.
void boot_clean(Premises& premises);
// Warms a restored VM up for the pool, and then writes a byte to the supervisor's socket. As soon as a commission waits
// there it returns true, with the agent as quiet as a template's. It returns false if the VM is not wanted after all.
bool stand_by(const Premises& premises, int supervisor);

}  // namespace sandglass
