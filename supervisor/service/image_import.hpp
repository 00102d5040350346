// Makes an image of a container image, or of a disk that Packer has made. Their files are unpacked only in a VM, which
// hands back a root filesystem in the one form that every image has.
#pragma once

#include "supervisor/service/workshop.hpp"
#include "supervisor/spec/image_requests.hpp"

namespace sandglass {

Image import_image(const ImageWork& work, const ImportRequest& request);

}  // namespace sandglass
