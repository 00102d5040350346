// The recent part of a stream, byte for byte. VisibleText has the same members and leaves noise out.
#pragma once

#include <string>
#include <string_view>

#include "common/mask/findings.hpp"

namespace sandglass::mask {

class RawText {
 public:
  explicit RawText(Offset start) : start_(start) {}

  void append(std::string_view bytes, Stream /*stream*/) { text_ += bytes; }
  void forget(std::size_t count) {
    text_.erase(0, count);
    start_ += count;
  }

  std::string_view text() const { return text_; }
  static std::size_t undecided() { return 0; }
  Offset offset_of(std::size_t position) const { return start_ + position; }
  Offset mask_from(std::size_t position) const { return offset_of(position); }
  std::size_t position_of(Offset offset) const { return offset - start_; }

 private:
  std::string text_;
  Offset start_;
};

}  // namespace sandglass::mask
