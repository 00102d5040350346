// Which image a request means, and on which architecture.
#pragma once

#include "supervisor/service/home.hpp"
#include "supervisor/spec/image_requests.hpp"

namespace sandglass {

// These throw, with the remedy, if there is none.
Image image_for(Home& home, const Principal& who, const CreateRequest& request);
Image image_for(Home& home, const Principal& who, const ImageChoice& choice);

ProjectArchitecture project_architecture(const Home& home, const Principal& who, const std::string& project);
// Also writes it to the audit log.
ProjectArchitecture switch_architecture(Home& home, const Principal& who, ProjectArchitecture wanted);

}  // namespace sandglass
