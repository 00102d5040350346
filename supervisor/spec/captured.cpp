#include "supervisor/spec/captured.hpp"

#include <openssl/evp.h>

namespace sandglass {

std::string to_base64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4, '\0');
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()), reinterpret_cast<const unsigned char*>(bytes.data()),
                  static_cast<int>(bytes.size()));
  return text;
}

void CapturedCommand::add(const Frame& frame) {
  const auto room = (16_MiB).bytes - out.size() - err.size();
  (frame.type == FrameType::data ? out : err) += frame.payload.substr(0, room);
  truncated = truncated || frame.payload.size() > room;
}

}  // namespace sandglass
