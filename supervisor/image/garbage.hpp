// Removes from the store what nothing refers to. Two more of its folders say what does:
//
//   homes/KEY    a link to a SANDGLASS_HOME that has used the store. Its database names its live sandboxes' images.
//   pins/NAME    a link to a snapshot's folder, whose files `image` and `template` name a digest and a template.
#pragma once

#include "supervisor/image/store.hpp"

namespace sandglass {

struct Garbage {
  std::vector<std::string> images;  // Their digests.
  std::uint32_t templates = 0;
  std::uint32_t roots = 0;

  void fields(auto& field) {
    field("images", images);
    field("templates", templates);
    field("roots", roots);
  }
};

// Before any sandbox of the home refers to an image.
void register_home(const ImageStore& store, const std::string& home);
// Throws, and removes nothing, if it cannot tell what a home or a snapshot needs.
Garbage collect_garbage(const ImageStore& store);

}  // namespace sandglass
