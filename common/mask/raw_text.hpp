// The recent part of a stream, byte for byte. VisibleText has the same members and leaves noise out.
#pragma once

#include <string>
#include <string_view>

#include "common/mask/findings.hpp"

namespace sandglass::mask {

class RawText {
 public:
  explicit RawText(Offset start) : start_(start) {}

  // `bytes` must last until the next `forget`. They are not copied if nothing is kept from before.
  void append(std::string_view bytes, Stream /*stream*/) {
    if (kept_.empty()) {
      borrowed_ = bytes;
    } else {
      kept_ += bytes;
    }
  }
  void forget(std::size_t count) {
    kept_ = text().substr(count);
    borrowed_ = {};
    start_ += count;
  }

  std::string_view text() const { return kept_.empty() ? borrowed_ : kept_; }
  static std::size_t undecided() { return 0; }
  Offset offset_of(std::size_t position) const { return start_ + position; }
  Offset mask_from(std::size_t position) const { return offset_of(position); }
  std::size_t position_of(Offset offset) const { return offset - start_; }

 private:
  std::string kept_;
  std::string_view borrowed_;
  Offset start_;
};

}  // namespace sandglass::mask
