#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace sandglass {

struct TlsHello {
  enum class State : std::uint8_t { incomplete, malformed, complete };

  State state;
  std::string server_name;  // Empty if it has none.

  // From the first bytes that a client sends. The hello may be spread over several records.
  static TlsHello parse(std::string_view bytes);
};

}  // namespace sandglass
