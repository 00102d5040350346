// Images reach other hosts through the object store, by digest.
#pragma once

#include "supervisor/service/workshop.hpp"

namespace sandglass {

void push_image(const ImageWork& work, const Image& image);
// Fetches nothing if this host has the image.
Image pull_image(const ImageWork& work, const std::string& digest);

}  // namespace sandglass
