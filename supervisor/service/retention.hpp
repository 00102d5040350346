// Removes old logs and bundles. The records stay.
#pragma once

#include "supervisor/service/home.hpp"

namespace sandglass {

// A record says that its outputs are gone before they begin to go, and the store that they are gone only afterwards. So
// if this is interrupted, nobody sees a part, and the next call finishes the job.
void remove_expired_outputs(Home& home, Timestamp now);
// Does that now and at every retention.interval, on a thread that lasts as long as the process.
void start_retention(Home& home);

}  // namespace sandglass
