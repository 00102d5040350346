// A layer of a container image, as the OCI image specification describes it.
#pragma once

namespace sandglass {

// Applies the tar archive in `input` to this process's root folder, which the caller has changed to the container's:
// whiteouts remove what earlier layers made, and owners, modes, links, devices and extended attributes are kept.
void apply_layer(int input);

}  // namespace sandglass
