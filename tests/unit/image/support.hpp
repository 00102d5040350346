#pragma once

#include <string>
#include <string_view>

#include "common/base/error.hpp"
#include "common/base/files.hpp"

namespace sandglass::image_test {

// A temporary folder with an awkward name.
class Folder {
 public:
  std::string path(const std::string& name) const { return directory_.path() + "/" + name; }

  std::string write(const std::string& name, std::string_view content) const {
    auto file = path(name);
    make_directories(file.substr(0, file.rfind('/')));
    write_file(file, content);
    return file;
  }

 private:
  TemporaryDirectory directory_{"/tmp/sandglass images, "};
};

template <typename Action>
std::string error_of(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

// A bzImage with one setup sector, whose payload is followed by the four bytes of its plain size.
inline std::string bz_image(const std::string& payload) {
  std::string image(1024, '\0');
  image[0x1f1] = 1;
  image.replace(0x202, 4, "HdrS");
  image[0x248] = 3;
  image[0x24c] = static_cast<char>((payload.size() + 4) % 256);
  image[0x24d] = static_cast<char>((payload.size() + 4) / 256);
  return image + "pad" + payload + "size" + "the decompressor";
}

}  // namespace sandglass::image_test
