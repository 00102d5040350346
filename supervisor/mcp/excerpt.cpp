#include "supervisor/mcp/excerpt.hpp"

#include <fmt/core.h>

namespace sandglass::mcp {
namespace {

constexpr std::size_t head_size = excerpt_size / 4;
constexpr std::size_t tail_size = excerpt_size - head_size;

bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xc0U) == 0x80; }

}  // namespace

std::string_view leading_part(std::string_view bytes, std::size_t size) {
  for (int steps = 0; steps < 3 && size > 0 && size < bytes.size() && continues_character(bytes[size]); ++steps) --size;
  return bytes.substr(0, size);
}

void Excerpt::add(std::string_view bytes) {
  size_ += bytes.size();
  head_ += bytes.substr(0, excerpt_size - head_.size());
  tail_ += bytes.substr(bytes.size() - std::min(bytes.size(), tail_size));
  if (tail_.size() > 2 * tail_size) tail_.erase(0, tail_.size() - tail_size);
}

std::string Excerpt::text(const std::string& name) const {
  if (size_ <= excerpt_size) return head_;
  const auto head = leading_part(head_, head_size);
  auto tail = std::string_view(tail_).substr(tail_.size() - tail_size);
  for (int steps = 0; steps < 3 && continues_character(tail.front()); ++steps) tail.remove_prefix(1);
  return fmt::format("{}\n[{} bytes are left out here; call read_log with name \"{}\" and offset {}]\n{}", head,
                     size_ - head.size() - tail.size(), name, head.size(), tail);
}

}  // namespace sandglass::mcp
