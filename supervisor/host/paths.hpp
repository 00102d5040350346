// Where Sandglass keeps things on this host. All paths are absolute; none is made here.
#pragma once

#include <string>

namespace sandglass {

// SANDGLASS_HOME: config.yaml and the state.
std::string home_directory();
// SANDGLASS_IMAGES: images and templates. Several homes may share it.
std::string images_directory();

// One of our own programs, such as "sandglass-agent", which lie beside one another.
std::string own_program(const std::string& name);
// The recipes that come with Sandglass.
std::string recipes_directory();

}  // namespace sandglass
