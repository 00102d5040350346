// Reads big-endian fields from bytes that nobody trusts. Past the end it gives zeroes and empty pieces, and remembers.
#pragma once

#include <cstdint>
#include <string_view>

namespace sandglass {

class ByteCursor {
 public:
  explicit ByteCursor(std::string_view bytes) : rest_(bytes) {}

  std::string_view take(std::size_t count) {
    overrun_ = overrun_ || count > rest_.size();
    const auto piece = overrun_ ? std::string_view() : rest_.substr(0, count);
    rest_ = overrun_ ? std::string_view() : rest_.substr(count);
    return piece;
  }
  std::uint32_t number(std::size_t width) {
    std::uint32_t value = 0;
    for (const unsigned char byte : take(width)) value = value << 8U | byte;
    return value;
  }
  // A piece that has its length in front of it.
  std::string_view counted(std::size_t width) { return take(number(width)); }

  std::size_t left() const { return rest_.size(); }
  bool overrun() const { return overrun_; }

 private:
  std::string_view rest_;
  bool overrun_ = false;
};

}  // namespace sandglass
