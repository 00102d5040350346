#include "common/mask/shape_finder.hpp"

#include "common/mask/prefix_scanner.hpp"

namespace sandglass::mask {
namespace {

using Verdict = Sighting::Verdict;

const PrefixScanner& prefix_scanner() {
  static const PrefixScanner scanner(all_shapes());
  return scanner;
}

}  // namespace

void ShapeFinder::find(std::string_view bytes, Stream stream, Findings& findings) {
  window_.append(bytes, stream);
  continue_credential(findings);
  try_prefixes(stream, findings);
  continue_key(stream, findings);
  if (stream == Stream::open) hold_from(unfinished_prefix(window_.text()), findings);
  forget_settled();
}

void ShapeFinder::try_prefixes(Stream stream, Findings& findings) {
  const PrefixScanner& scanner = prefix_scanner();
  const std::string_view text = window_.text();
  prefix_ends_.clear();
  scanner.scan(text, window_.position_of(next_prefix_end_), prefix_ends_);
  std::optional<std::size_t> first_undecided;
  for (const std::size_t end : prefix_ends_) {
    for (const Shape* shape : scanner.shapes_ending(text.substr(0, end))) {
      if (window_.offset_of(end) < credential_end_ + shape->prefix.size()) continue;
      const Sighting sighting = look_for(*shape, text, end, stream);
      if (sighting.verdict == Verdict::no) continue;
      if (sighting.verdict == Verdict::undecided && !first_undecided) first_undecided = end;
      if (first_undecided) {
        hold_from(sighting.begin, findings);
      } else {
        record(*shape, sighting, stream, findings);
      }
    }
  }
  next_prefix_end_ = window_.offset_of(first_undecided.value_or(text.size() + 1));
}

void ShapeFinder::record(const Shape& shape, const Sighting& sighting, Stream stream, Findings& findings) {
  if (shape.kind == Shape::Kind::private_key) {
    continue_key(stream, findings);
    key_.emplace(window_.offset_of(sighting.begin));
    return;
  }
  findings.spans.push_back({window_.offset_of(sighting.begin), window_.offset_of(sighting.end)});
  if (sighting.continues_with == nullptr) return;
  credential_end_ = findings.spans.back().end;
  continues_with_ = sighting.continues_with;
  continue_credential(findings);
}

void ShapeFinder::continue_credential(Findings& findings) {
  if (continues_with_ == nullptr) return;
  const std::string_view rest = window_.text().substr(window_.position_of(credential_end_));
  const std::size_t length = continues_with_->run(rest);
  // Overlapping the part before makes the two one match.
  if (length > 0) findings.spans.push_back({credential_end_ - 1, credential_end_ + length});
  credential_end_ += length;
  if (length < rest.size()) continues_with_ = nullptr;
}

void ShapeFinder::continue_key(Stream stream, Findings& findings) {
  if (key_ && !key_->find(window_, stream, findings)) key_.reset();
}

void ShapeFinder::hold_from(std::size_t position, Findings& findings) const {
  findings.hold(window_.offset_of(position), window_.text().size() - position);
}

void ShapeFinder::forget_settled() {
  const std::size_t needed = window_.position_of(key_ ? std::min(key_->next(), next_prefix_end_) : next_prefix_end_);
  window_.forget(needed - std::min(needed, shape_context));
}

}  // namespace sandglass::mask
