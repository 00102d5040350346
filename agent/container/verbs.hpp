// What root in a guest can ask of the agent's program, as `/run/sandglass/agent VERB FOLDER`, to make a container's
// root filesystem in FOLDER. They read standard input.
#pragma once

#include <string>

namespace sandglass {

// A link to the folder in which commands run, once `enter_container` has made one.
constexpr const char* entered_container = "/run/sandglass/container";

// Takes a layer.
void add_layer(const std::string& root);
// Takes the image's settings, and makes the folder fit to boot as an image.
void make_bootable(const std::string& root);
// Takes the image's settings, and makes the folder the root of this sandbox's later commands.
void enter_container(const std::string& root);

}  // namespace sandglass
