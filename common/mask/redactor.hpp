// Writes a stream out with one mark in place of each group of overlapping spans.
#pragma once

#include <string>
#include <string_view>

#include "common/mask/findings.hpp"

namespace sandglass::mask {

class Redactor {
 public:
  // Takes in the next `input` and returns the output up to `settled`, which is valid until the next call and may point
  // into `input`. Spans that begin later stay in `spans`.
  std::string_view write(std::string_view input, std::vector<Span>& spans, Offset settled);

  // The offset of the next input.
  Offset end() const { return cursor_ + held_.size(); }
  std::uint64_t marks() const { return marks_; }

 private:
  // Everything before this has been written or hidden.
  Offset cursor_ = 0;
  // The end of what the last mark stands for.
  Offset covered_ = 0;
  std::string held_;
  std::string output_;
  std::uint64_t marks_ = 0;
};

}  // namespace sandglass::mask
