// What a keeper can be started for. Each leaves its outcome in keeper_file::status.
#pragma once

namespace sandglass {

struct Premises;

[[noreturn]] void serve_sandbox(Premises& premises);
// Boots an image that sees no user's code and no secret. For a template, warms it up and saves it.
void boot_clean(Premises& premises);

}  // namespace sandglass
