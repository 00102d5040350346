// Bounded views of output that may be of any size. Neither cuts a UTF-8 character in two.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace sandglass::mcp {

constexpr std::size_t excerpt_size = 16384;

// The most of `bytes` that fits in an excerpt.
std::string_view leading_part(std::string_view bytes, std::size_t size = excerpt_size);

// The start and the end of a command's output.
class Excerpt {
 public:
  void add(std::string_view bytes);
  // Where it leaves some out, it says how to read that from the log of the command `name`.
  std::string text(const std::string& name) const;

 private:
  std::string head_;
  std::string tail_;
  std::uint64_t size_ = 0;
};

}  // namespace sandglass::mcp
