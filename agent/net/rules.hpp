// The guest's nftables rules. They only bring traffic to the agent: the keeper decides what may leave.
//
// What would leave by the default route, from the guest itself or from a bridge in it, is treated like this:
//  - A new TCP connection waits in a queue. If allowed, it is led to the agent's listener, and otherwise refused.
//  - DNS over UDP is led to the agent's resolver.
//  - Anything else is refused at once.
// The user `agent` is also kept from every other interface but the loopback.
#pragma once

#include <sys/types.h>

#include <cstdint>

namespace sandglass {

constexpr std::uint16_t relay_port = 61001;
constexpr std::uint16_t dns_port = 53;
constexpr std::uint16_t syn_queue_number = 61001;
// Put on a queued packet that is to be refused.
constexpr std::uint32_t refusal_mark = 0xffff0000;

void install_rules(unsigned default_interface, uid_t agent);

}  // namespace sandglass
