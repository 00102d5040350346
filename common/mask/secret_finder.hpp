// Searches a stream for the needles of an index. `Text` is RawText or VisibleText.
#pragma once

#include <string_view>

#include "common/mask/needle_index.hpp"

namespace sandglass::mask {

// Its only state is the text from the first live partial match on, which it searches again with the next bytes. So
// where the stream is split cannot matter, and the index may change between calls.
template <typename Text, auto search = &NeedleIndex::search>
class SecretFinder {
 public:
  explicit SecretFinder(Offset start) : text_(start) {}

  void find(const NeedleIndex& index, std::string_view bytes, Stream stream, Findings& findings) {
    text_.append(bytes, stream);
    const std::size_t known = findings.spans.size();
    const std::size_t first_live = (index.*search)(text_.text(), stream, findings.spans);
    for (Span& span : std::span(findings.spans).subspan(known)) {
      span = {text_.mask_from(span.begin), text_.offset_of(span.end - 1) + 1};
    }
    text_.forget(first_live);
    findings.hold(text_.mask_from(0), text_.text().size() + text_.undecided());
  }

 private:
  Text text_;
};

}  // namespace sandglass::mask
