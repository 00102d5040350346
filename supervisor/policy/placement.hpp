// Rules about where a sandbox runs: on which architecture, and at which location.
#pragma once

#include "supervisor/spec/config.hpp"

namespace sandglass {

// Each is a name that `architecture_named` knows.
struct ArchitectureWish {
  std::string asked = "auto";
  std::string projects = "auto";  // What `auto` has come to mean for the project.
  bool check = false;             // A check takes whichever the image has.
};

// auto, amd64 or arm64, of any of their usual names.
std::string architecture_named(const std::string& text);
// `image_has` is not empty, and starts with the host's own if it has that.
std::string choose_architecture(const ArchitectureWish& wish, const std::vector<std::string>& image_has);
// What a sandbox of this class and size gets there. Throws if it is too large for that architecture.
Size size_on(const std::string& architecture, const std::string& size_class, Size size);
// Whether a line of a set-up's log shows a program or package that is not for this architecture.
bool shows_wrong_architecture(std::string_view line);

bool serves_location(const std::string& asked, const Config& config);
// Throws for one that is retired or unknown.
void check_location(const std::string& asked, const Config& config);

}  // namespace sandglass
