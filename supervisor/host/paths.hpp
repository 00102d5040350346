// Where Sandglass keeps things on this host. All paths are absolute; none is made here.
#pragma once

#include <string>

namespace sandglass {

// SANDGLASS_HOME: config.yaml and the state.
std::string home_directory();
// SANDGLASS_IMAGES: images and templates. Several homes may share it.
std::string images_directory();

// Where deploy/sandglass.socket listens.
constexpr const char* service_socket = "/run/sandglass.sock";
// Whether commands go to this host's service: there is one, and SANDGLASS_HOME names no other supervisor.
bool uses_service();

// One of our own programs, such as "sandglass-agent", which lie beside one another. After an upgrade it is the new one.
std::string own_program(const std::string& name);
// The recipes that come with Sandglass.
std::string recipes_directory();

}  // namespace sandglass
