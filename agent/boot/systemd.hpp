// In an image that systemd runs, the agent is still the first process, until the disk, the network and its own program
// are in place. It then becomes systemd, which starts it again as a service.
#pragma once

namespace sandglass {

bool image_has_systemd();
// Returns only by throwing.
void become_systemd();
void start_as_service();

}  // namespace sandglass
