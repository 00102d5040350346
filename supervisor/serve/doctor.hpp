#pragma once

namespace sandglass {

// Checks this host, prints each finding with its remedy, and returns 1 if Sandglass cannot work here.
int doctor(bool as_json);

}  // namespace sandglass
