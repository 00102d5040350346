// Testing an image on a real guest, and the update that depends on that.
#pragma once

#include "supervisor/service/workshop.hpp"
#include "supervisor/spec/image_requests.hpp"

namespace sandglass {

// Checks the users, the confinement and what the recipe promises, and keeps the report in the store.
TestReport test_image(const ImageWork& work, const Image& image);

// Builds afresh, tests and promotes. If any of that fails, the name stays where it was and alert_command is told.
Image update_image(const ImageWork& work, BuildRequest request);

}  // namespace sandglass
