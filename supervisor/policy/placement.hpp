// Rules about where a sandbox runs: on which architecture, and at which location.
#pragma once

#include "supervisor/spec/config.hpp"

namespace sandglass {

// Throws unless the request can run on the image, which has one architecture. A check takes whichever that is.
void check_architecture(const CreateRequest& request, const std::string& image_has);
// Whether a line of a set-up's log shows a program or package that is not for this architecture.
bool shows_wrong_architecture(std::string_view line);

bool serves_location(const std::string& asked, const Config& config);
// Throws for one that is retired or unknown.
void check_location(const std::string& asked, const Config& config);

}  // namespace sandglass
