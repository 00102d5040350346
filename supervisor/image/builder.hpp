// Runs the script that makes a root filesystem. It runs as root in namespaces of its own, so that an ordinary user can
// give files any owner, and so that no mount or process outlives the thread that called.
#pragma once

#include <string>
#include <vector>

#include "supervisor/image/progress.hpp"

namespace sandglass {

// Throws, with the remedy, if this host or user cannot build a root filesystem.
void require_build_tools();
void require_tool(const std::string& tool, std::string_view remedy);
void require_package(const std::string& tool, std::string_view package);

// Runs bash with `arguments`. A line of output that starts with "sandglass: " goes to `progress`. A failure names the
// last such line and quotes the output's end.
void run_builder(const std::vector<std::string>& arguments, const Progress& progress);

// Runs a program as this user, and gives its output. A failure says that it could not do `what`, and quotes its errors.
std::string run_host_tool(const std::vector<std::string>& argv, const std::string& what);

// Removes a folder in which the builder may have left files of other owners.
void remove_build_folder(const std::string& path);

}  // namespace sandglass
