#pragma once

#include "supervisor/service/home.hpp"
#include "supervisor/service/live_sandbox.hpp"

namespace sandglass {

// Streams a guest's file, exactly as it is, to the operator's object store, and lists it on the sandbox.
PushedFile push_file(Home& home, const std::shared_ptr<LiveSandbox>& sandbox, const PushRequest& request,
                     const Policy& policy, Caller caller);

}  // namespace sandglass
