#include "common/mask/redactor.hpp"

#include "common/mask/masker.hpp"

namespace sandglass::mask {
namespace {

// The held bytes and the new input, as one text that is consumed from the front.
struct Backlog {
  std::string_view held;
  std::string_view input;
  Offset cursor;

  // Passes over the bytes before `offset`, and appends them to `output` if there is one.
  void advance(Offset offset, std::string* output) {
    for (std::string_view* part : {&held, &input}) {
      if (offset <= cursor) return;
      const std::string_view bytes = part->substr(0, offset - cursor);
      if (output != nullptr && !bytes.empty()) *output += bytes;
      part->remove_prefix(bytes.size());
      cursor += bytes.size();
    }
  }
};

// Spans that only touch stay apart: merging them would make a mark wait for the text after it.
void merge_overlaps(std::vector<Span>& spans) {
  if (!std::ranges::is_sorted(spans, {}, &Span::begin)) std::ranges::sort(spans, {}, &Span::begin);
  std::size_t count = 0;
  for (const Span span : spans) {
    if (count > 0 && span.begin < spans[count - 1].end) {
      spans[count - 1].end = std::max(spans[count - 1].end, span.end);
    } else {
      spans[count++] = span;
    }
  }
  spans.resize(count);
}

}  // namespace

std::string_view Redactor::write(std::string_view input, std::vector<Span>& spans, Offset settled) {
  if (held_.empty() && spans.empty()) {
    const std::string_view clean = input.substr(0, std::max(settled, cursor_) - cursor_);
    held_ = input.substr(clean.size());
    cursor_ += clean.size();
    return clean;
  }
  merge_overlaps(spans);
  output_.clear();
  Backlog backlog{held_, input, cursor_};
  auto span = spans.begin();
  for (; span != spans.end() && span->begin <= settled; ++span) {
    if (span->begin >= covered_) {
      backlog.advance(span->begin, &output_);
      output_ += mask_mark;
      ++marks_;
    }
    backlog.advance(span->end, nullptr);
    covered_ = std::max(covered_, span->end);
  }
  spans.erase(spans.begin(), span);
  backlog.advance(settled, &output_);
  held_.erase(0, held_.size() - backlog.held.size()).append(backlog.input);
  cursor_ = backlog.cursor;
  return output_;
}

}  // namespace sandglass::mask
