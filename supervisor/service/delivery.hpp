// Runs that another scheduler starts, on whichever host. The object store is all that the hosts share, so it decides
// which of them has a run, and keeps the result.
#pragma once

#include "supervisor/service/home.hpp"
#include "supervisor/service/live_sandbox.hpp"
#include "supervisor/spec/delivery.hpp"

namespace sandglass {

// Throws if anyone else has ever claimed the name.
void claim_delivery(Home& home, const Delivery& delivery);
// Sends the bundle of a sandbox that has ended, and then its record. A branch's go beneath its parent's.
std::vector<PushedFile> deliver(Home& home, const LiveSandbox& sandbox, const Delivery& delivery);

}  // namespace sandglass
