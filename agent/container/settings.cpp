#include "agent/container/settings.hpp"

#include "agent/boot/init.hpp"
#include "common/base/files.hpp"

namespace sandglass {
namespace {

std::string settings_file(const std::string& root) { return root + image_directory + "/container.json"; }

}  // namespace

ContainerSettings ContainerSettings::of(const std::string& root) {
  return decode<ContainerSettings>(read_file_if_present(settings_file(root)).value_or("{}"), Encoding::json);
}

// Whatever the image had there could pass for a setting of ours.
void ContainerSettings::save() const {
  remove_tree(image_directory);
  make_directories(image_directory, 0755);
  write_file(settings_file(""), encode(*this, Encoding::pretty_json), 0644);
}

}  // namespace sandglass
