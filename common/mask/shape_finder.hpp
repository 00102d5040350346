// Searches a stream for the shapes of credentials.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "common/mask/key_body.hpp"
#include "common/mask/raw_text.hpp"
#include "common/mask/shapes.hpp"

namespace sandglass::mask {

// It takes prefixes in the order in which they end, and acts on none while an earlier one is undecided. So where the
// stream is split cannot matter.
class ShapeFinder {
 public:
  explicit ShapeFinder(Offset start) : window_(start), next_prefix_end_(start), credential_end_(start) {}

  void find(std::string_view bytes, Stream stream, Findings& findings);

 private:
  void try_prefixes(Stream stream, Findings& findings);
  void record(const Shape& shape, const Sighting& sighting, Stream stream, Findings& findings);
  void continue_credential(Findings& findings);
  void continue_key(Stream stream, Findings& findings);
  void hold_from(std::size_t position, Findings& findings) const;
  void forget_settled();

  RawText window_;
  Offset next_prefix_end_;
  // A prefix that begins before this is part of a credential that is already hidden.
  Offset credential_end_;
  // Set while that credential reaches the end of the window. It is hidden as it comes, so it may be of any length.
  const Alphabet* continues_with_ = nullptr;
  std::optional<KeyBody> key_;
  std::vector<std::uint32_t> prefix_ends_;
};

}  // namespace sandglass::mask
