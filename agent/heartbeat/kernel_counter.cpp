#include "agent/heartbeat/kernel_counter.hpp"

#include <unistd.h>

#include <array>
#include <cstdlib>

namespace sandglass {

std::uint64_t read_counter(const Fd& file, std::string_view label) {
  std::array<char, 256> text{};
  if (::pread(file.get(), text.data(), text.size() - 1, 0) <= 0) return 0;
  const auto position = std::string_view(text.data()).find(label);
  return position == std::string_view::npos ? 0 : std::strtoull(&text.at(position + label.size()), nullptr, 10);
}

}  // namespace sandglass
