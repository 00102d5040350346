// The path and query of a request, to and from their percent-encoded form. Any bytes survive the trip.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/wire/schema.hpp"

namespace sandglass {

struct RequestTarget {
  // Split before decoding, so that an encoded slash stays inside its segment.
  std::vector<std::string> segments;
  StringMap query;

  // Refuses a bad escape, and a query name that appears twice.
  static RequestTarget parse(std::string_view text);
  // The value of each {name} in a pattern such as "/v1/sandboxes/{id}", if the path fits it.
  std::optional<StringMap> match(std::string_view pattern) const;
};

// `plus` is what a plus sign stands for: a space in a query, and itself in a path.
std::string percent_decode(std::string_view text, char plus);
std::string encode_target(std::string_view path, const StringMap& query);

}  // namespace sandglass
