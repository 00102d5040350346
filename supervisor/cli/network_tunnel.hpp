#pragma once

#include "supervisor/net/tunnel.hpp"

namespace sandglass {

struct TunnelEnds {
  int input;
  std::function<void(std::string_view)> on_output;
  std::function<void()> on_output_end;
};

// Carries one connection into a sandbox, and returns when the guest's end has finished. Throws if that has failed.
// A thread may go on reading a copy of `input` until that ends.
void carry_tunnel(const std::string& id, TunnelRequest request, const TunnelEnds& ends);

}  // namespace sandglass
