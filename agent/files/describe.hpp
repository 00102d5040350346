#pragma once

#include "common/archive/walk.hpp"
#include "common/wire/tools.hpp"

namespace sandglass {

// The entry refers to `path`, which must outlive it.
TreeEntry examine(const std::string& path, bool follow);
FileInfo describe(const TreeEntry& entry);
// `path` leads to the entry from the working directory.
FileInfo describe_in_detail(const TreeEntry& entry, const std::string& path);
void set_attributes(int file, const StringMap& attributes, const std::string& path);

}  // namespace sandglass
